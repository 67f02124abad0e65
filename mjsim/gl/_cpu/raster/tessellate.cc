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

// Joins rings 0..bands, which climb the outside of the shape. One of no radius is a pole.
template <class Profile>
void revolve(int slices, int bands, bool planar_uv, Profile profile, Buffer<Triangle>& out) {
  for (int band = 0; band < bands; band++) {
    const Ring low = profile(band), high = profile(band + 1);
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
}

// The unit sphere about `z` between two latitudes; v falls from 1 to 0 across it.
void sphere_zone(float from, float to, float z, int slices, int bands, Buffer<Triangle>& out) {
  revolve(
      slices, bands, false,
      [&](float i) {
        const float latitude = from + (to - from) * i / bands;
        const float c = std::cos(latitude), s = std::sin(latitude);
        return Ring{c, z + s, c, s, 1 - i / bands};
      },
      out);
}

void lid(float z, float facing, int slices, int bands, Buffer<Triangle>& out) {
  revolve(
      slices, bands, true,
      [&](float i) { return Ring{facing > 0 ? 1 - i / bands : i / bands, z, 0, facing, 0}; }, out);
}

Corner corner(const float* position, const float* normal, const float* uv) {
  return {vec3(position), normal ? vec3(normal) : Vec3{0, 0, 0}, uv ? uv[0] : 0, uv ? uv[1] : 0};
}

}  // namespace

void tessellate_solid(Solid solid, int slices, int stacks, Buffer<Triangle>& out) {
  const int half = stacks / 2;
  switch (solid) {
    case Solid::kSphere:
      return sphere_zone(-kPi / 2, kPi / 2, 0, slices, 2 * half, out);
    case Solid::kTopCap:
      return sphere_zone(0, kPi / 2, 1, slices, half, out);
    case Solid::kBottomCap:
      return sphere_zone(-kPi / 2, 0, -1, slices, half, out);
    case Solid::kCone:
      lid(0, -1, slices, stacks, out);
      return revolve(
          slices, stacks, false,
          [&](float i) {
            return Ring{1 - i / stacks, i / stacks, std::sqrt(0.5f), std::sqrt(0.5f),
                        1 - i / stacks};
          },
          out);
    case Solid::kCylinder:
      lid(-1, -1, slices, half, out);
      lid(1, 1, slices, half, out);
      [[fallthrough]];
    default:
      return revolve(
          slices, stacks, false,
          [&](float i) { return Ring{1, 2 * i / stacks - 1, 1, 0, 1 - i / stacks}; }, out);
  }
}

void tessellate_disc(float outer, float inner, int slices, Buffer<Triangle>& out) {
  revolve(slices, 1, true, [&](int i) { return Ring{i ? inner : outer, 0, 0, 1, 0}; }, out);
}

void tessellate_face(const Face& face, Buffer<Triangle>& out) {
  const auto at = [&](int i, int j) {
    const Vec3 p = {face.grid[0].line(i), face.grid[1].line(j), 0};
    const Vec3 uv = face.to_texture.point(p);
    return Corner{p, {0, 0, 1}, uv.x, uv.y};
  };
  for (int i = 0; i < face.grid[0].cells; i++) {
    for (int j = 0; j < face.grid[1].cells; j++) {
      quad(at(i, j), at(i + 1, j), at(i + 1, j + 1), at(i, j + 1), out);
    }
  }
}

void tessellate_haze(float ratio, int slices, Buffer<Triangle>& out) {
  // The band is densest where the line of sight to the foot of the sky crosses it.
  const float heights[3] = {1, ratio / (1 + ratio), 0};
  const int first = out.size();
  revolve(
      slices, 2, false,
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
