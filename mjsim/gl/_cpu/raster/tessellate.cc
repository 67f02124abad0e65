#include "tessellate.h"

#include <cmath>

namespace raster {
namespace {

// Mesa cuts a quad between its second and fourth corners.
void quad(const Corner& a, const Corner& b, const Corner& c, const Corner& d,
          Buffer<Triangle>& out) {
  out.push({{a, b, d}, 1});
  out.push({{b, c, d}, 2});
}

void flatten(Triangle& triangle, float unless_within = 2) {
  Corner* c = triangle.corner;
  const Vec3 normal = unit(cross(c[1].position - c[0].position, c[2].position - c[0].position));
  for (int k = 0; k < 3; k++) {
    if (!(dot(c[k].normal, normal) >= unless_within)) c[k].normal = normal;
  }
}

// A circle about the z axis, with the radial and axial parts of its normal.
struct Ring {
  float radius, z, normal_radial, normal_z, v;
};

Corner on_ring(const Ring& ring, float turn, bool planar_uv) {
  const float c = std::cos(2 * kPi * turn), s = std::sin(2 * kPi * turn);
  const Vec3 p = {c * ring.radius, s * ring.radius, ring.z};
  const Vec3 n = {c * ring.normal_radial, s * ring.normal_radial, ring.normal_z};
  return planar_uv ? Corner{p, n, (1 + p.x) / 2, (1 + p.y) / 2} : Corner{p, n, turn, ring.v};
}

// Joins two rings, which climb the outside of the shape. One of no radius is a pole.
void band(const Ring& low, const Ring& high, int slices, bool planar_uv, Buffer<Triangle>& out) {
  for (int slice = 0; slice < slices; slice++) {
    const auto at = [&](const Ring& ring, float step) {
      return on_ring(ring, (slice + step) / slices, planar_uv);
    };
    if (std::abs(high.radius) < 1e-6f) {
      out.push({{at(low, 0), at(low, 1), at(high, 0.5f)}, -1});
    } else if (std::abs(low.radius) < 1e-6f) {
      out.push({{at(low, 0.5f), at(high, 1), at(high, 0)}, -1});
    } else {
      quad(at(low, 0), at(low, 1), at(high, 1), at(high, 0), out);
    }
  }
}

// The bands between two of a profile's rings, in the order from `from` to `to`.
template <class Profile>
void revolve(int slices, int from, int to, bool planar_uv, Profile profile, Buffer<Triangle>& out) {
  for (int i = 0; i < std::abs(to - from); i++) {
    const int low = from < to ? from + i : from - 1 - i;
    band(profile(low), profile(low + 1), slices, planar_uv, out);
  }
}

// The lower or upper half of the unit sphere about `z`, or both; v falls from 1 to 0 across them.
// The poles come first, and then each half from the equator on.
void sphere_zone(bool lower, bool upper, float z, int slices, int half, Buffer<Triangle>& out) {
  const int equator = lower * half, bands = equator + upper * half;
  const float from = -kPi / 2 * lower, to = kPi / 2 * upper;
  const auto profile = [&](float i) {
    const float latitude = from + (to - from) * i / bands;
    const float c = std::cos(latitude), s = std::sin(latitude);
    return Ring{c, z + s, c, s, 1 - i / bands};
  };
  if (lower) revolve(slices, 0, 1, false, profile, out);
  if (upper) revolve(slices, bands - 1, bands, false, profile, out);
  if (lower) revolve(slices, equator, 1, false, profile, out);
  if (upper) revolve(slices, equator, bands - 1, false, profile, out);
}

void lid(float z, float facing, int slices, int bands, Buffer<Triangle>& out) {
  revolve(
      slices, 0, bands, true,
      [&](float i) { return Ring{facing > 0 ? 1 - i / bands : i / bands, z, 0, facing, 0}; }, out);
}

Corner corner(const float* position, const float* normal, const float* uv) {
  return {vec3(position), normal ? vec3(normal) : Vec3{0, 0, 0}, uv ? uv[0] : 0, uv ? uv[1] : 0};
}

}  // namespace

void tessellate_solid(Solid solid, int slices, int stacks, Buffer<Triangle>& out) {
  const int half = stacks / 2;
  const auto tube = [&](float i) { return Ring{1, 2 * i / stacks - 1, 1, 0, 1 - i / stacks}; };
  const auto cone = [&](float i) {
    return Ring{1 - i / stacks, i / stacks, std::sqrt(0.5f), std::sqrt(0.5f), 1 - i / stacks};
  };
  switch (solid) {
    case Solid::kSphere:
      return sphere_zone(true, true, 0, slices, half, out);
    case Solid::kTopCap:
      return sphere_zone(false, true, 1, slices, half, out);
    case Solid::kBottomCap:
      return sphere_zone(true, false, -1, slices, half, out);
    case Solid::kCone:
      revolve(slices, stacks, 0, false, cone, out);
      return lid(0, -1, slices, stacks, out);
    case Solid::kCylinder:
      lid(-1, -1, slices, half, out);
      revolve(slices, 0, stacks, false, tube, out);
      return lid(1, 1, slices, half, out);
    default:
      return revolve(slices, 0, stacks, false, tube, out);
  }
}

void tessellate_disc(float outer, float inner, int slices, Buffer<Triangle>& out) {
  band({outer, 0, 0, 1, 0}, {inner, 0, 0, 1, 0}, slices, true, out);
}

void tessellate_cell(const Face& face, const Affine& pose, int i, int j, Buffer<Triangle>& out) {
  const auto at = [&](int column, int row) {
    const Vec3 p = {face.grid[0].line(column), face.grid[1].line(row), 0};
    const Vec3 uv = face.to_texture.point(p);
    return Corner{pose.point(p), pose.z, uv.x, uv.y};
  };
  quad(at(i, j), at(i + 1, j), at(i + 1, j + 1), at(i, j + 1), out);
}

void tessellate_face(const Face& face, Buffer<Triangle>& out) {
  for (int i = 0; i < face.grid[0].cells; i++) {
    for (int j = 0; j < face.grid[1].cells; j++) tessellate_cell(face, kIdentity, i, j, out);
  }
}

void tessellate_haze(float ratio, int slices, Buffer<Triangle>& out) {
  // The band is densest where the line of sight to the foot of the sky crosses it.
  const float heights[3] = {1, ratio / (1 + ratio), 0};
  const int first = out.size();
  revolve(
      slices, 0, 2, false,
      [&](int i) {
        return Ring{1 - ratio * (1 - heights[i]), heights[i], 0, 1, i == 1 ? 1.0f : 0.0f};
      },
      out);
  for (int i = first; i < out.size(); i++) {
    for (Corner& c : out[i].corner) c.u = c.v;
  }
}

void tessellate_mesh(const MeshView& mesh, Buffer<Triangle>& out) {
  constexpr float kCrease = 0.8f;  // MuJoCo's least cosine between a normal and its triangle's
  out.room(mesh.triangles);
  for (size_t face = 0; face < size_t(mesh.triangles); face++) {
    Triangle& triangle = out.push({{}, -1});
    for (int k = 0; k < 3; k++) {
      const size_t i = 3 * face + k;
      triangle.corner[k] = corner(mesh.positions.at(i), mesh.normals.at(i), mesh.uvs.at(i));
    }
    if (mesh.creased) flatten(triangle, kCrease);
  }
}

void tessellate_height_field(const HeightFieldView& field, int quads, Buffer<Triangle>& out) {
  const int rows = field.rows, columns = field.columns;
  if (rows < 2 || columns < 2) return;
  const float* heights = field.heights;
  const float x = field.half_x;
  const float y = field.half_y;
  const float z = field.top;
  const float base = -field.base;
  const auto top = [&](int r, int c) {
    return Corner{{x * (2.0f * c / (columns - 1) - 1), y * (2.0f * r / (rows - 1) - 1),
                   z * heights[r * columns + c]},
                  {},
                  0,
                  0};
  };
  const auto wall = [&](Corner left, Corner right, Vec3 normal) {
    left.normal = right.normal = normal;
    Corner left_foot = left, right_foot = right;
    left_foot.position.z = right_foot.position.z = base;
    quad(left_foot, right_foot, right, left, out);
  };

  for (int r = 0; r + 1 < rows; r++) {
    for (int c = 0; c + 1 < columns; c++) {
      flatten(out.push({{top(r + 1, c), top(r, c), top(r + 1, c + 1)}, -1}));
      flatten(out.push({{top(r, c), top(r, c + 1), top(r + 1, c + 1)}, -1}));
    }
  }
  for (int r = 0; r + 1 < rows; r++) {
    wall(top(r + 1, 0), top(r, 0), {-1, 0, 0});
    wall(top(r, columns - 1), top(r + 1, columns - 1), {1, 0, 0});
  }
  for (int c = 0; c + 1 < columns; c++) {
    wall(top(0, c), top(0, c + 1), {0, -1, 0});
    wall(top(rows - 1, c + 1), top(rows - 1, c), {0, 1, 0});
  }

  const auto under = [&](int r, int c) {
    return Corner{{x * (2.0f * c / quads - 1), y * (2.0f * r / quads - 1), base}, {0, 0, -1}, 0, 0};
  };
  for (int r = 0; r < quads; r++) {
    for (int c = 0; c < quads; c++) {
      quad(under(r, c), under(r + 1, c), under(r + 1, c + 1), under(r, c + 1), out);
    }
  }
}

}  // namespace raster
