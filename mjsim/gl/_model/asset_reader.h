// Checked views of an mjModel's textures, meshes and height fields.
#ifndef MJSIM_MODEL_ASSET_READER_H_
#define MJSIM_MODEL_ASSET_READER_H_

#include <algorithm>
#include <memory>
#include <vector>

#include "checks.h"
#include "mjsim/_core/capi.h"
#include "views.h"

namespace mjsim {

// The model is sound, but this texture has no colours. OpenGL warns, and draws without it.
struct UnusableTexture : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline int texture_channels(const mjModel* m, int id) {
  return has_mjModel_tex_nchannel ? m->tex_nchannel[id] : 3;
}

// The ids that it is asked for are the model's. A view lasts until the next call.
class AssetReader {
 public:
  explicit AssetReader(const mjModel* m = nullptr) : model_(m) {}

  // `texels`, unless null, replace the model's.
  ImageView texture(int id, const unsigned char* texels = nullptr);
  MeshView mesh(int id, bool hull);
  HeightFieldView height_field(int id);

 private:
  void use_hull(int id, MeshView& view);

  const mjModel* model_;
  std::vector<uint8_t> decoded_;  // a texture that the model left on disk
  std::vector<int> hull_uvs_;
};

inline ImageView AssetReader::texture(int id, const unsigned char* texels) {
  const mjModel* m = model_;
  const std::string name = "Texture " + std::to_string(id);
  ImageView image = {};
  image.width = m->tex_width[id];
  image.height = m->tex_height[id];
  image.channels = texture_channels(m, id);
  image.cube = m->tex_type[id] != mjTEXTURE_2D;
  if (image.channels != 3 && image.channels != 4) {
    throw UnusableTexture(name +
                          " is neither RGB nor RGBA (model.tex_nchannel), so it cannot colour a "
                          "surface. Save it as an RGB PNG, or take it off the material.");
  }

  int colorspace = has_mjModel_tex_colorspace ? m->tex_colorspace[id] : 0;
  const int64_t address = m->tex_adr[id];
  if (texels) {
    image.bytes = texels;
  } else if (address >= 0 || !has_mj_loadTexture) {
    check_span({"model.tex_adr, tex_width, tex_height and tex_nchannel", id}, address,
               double(image.width) * image.height * image.channels, m->ntexdata);
    image.bytes = m->tex_data + address;
  } else {
    checked({"model.tex_pathadr", id}, m->tex_pathadr[id], -1, m->npaths);
    char error[500] = "";
    unsigned char* bytes = nullptr;
    if (mj_loadTexture(m, id, &bytes, &image.width, &image.height, &colorspace, error,
                       sizeof error)) {
      throw UnusableTexture(name +
                            " is kept by reference (model.tex_adr is negative), and its file "
                            "does not load: " +
                            error);
    }
    const std::unique_ptr<unsigned char, void (*)(void*)> owner(bytes, mju_free);
    decoded_.assign(bytes, bytes + size_t(image.width) * image.height * image.channels);
    image.bytes = decoded_.data();
  }
  image.srgb = colorspace == mjCOLORSPACE_SRGB;

  const bool six_faces = image.height == image.width || image.height == int64_t{6} * image.width;
  if (image.width < 1 || image.height < 1 || (image.cube && !six_faces)) {
    refuse(name + " has a size (model.tex_width, tex_height) that does not fit its tex_type");
  }
  return image;
}

inline MeshView AssetReader::mesh(int id, bool hull) {
  const mjModel* m = model_;
  const int64_t face = m->mesh_faceadr[id], vertex = m->mesh_vertadr[id];
  const int64_t normal = m->mesh_normaladr[id], uv = m->mesh_texcoordadr[id];
  const int faces = m->mesh_facenum[id], vertices = m->mesh_vertnum[id];
  const int normals = m->mesh_normalnum[id], uvs = m->mesh_texcoordnum[id];
  check_span({"model.mesh_faceadr and mesh_facenum", id}, face, faces, m->nmeshface);
  check_span({"model.mesh_vertadr and mesh_vertnum", id}, vertex, vertices, m->nmeshvert);
  check_span({"model.mesh_normaladr and mesh_normalnum", id}, normal, normals, m->nmeshnormal);

  MeshView view = {};
  view.triangles = faces;
  view.positions = {m->mesh_vert + 3 * vertex, vertices, m->mesh_face + 3 * face};
  view.normals = {m->mesh_normal + 3 * normal, normals, m->mesh_facenormal + 3 * face};
  view.creased = uv < 0;  // MuJoCo keeps the creases of untextured meshes sharp
  if (uv >= 0) {
    check_span({"model.mesh_texcoordadr and mesh_texcoordnum", id}, uv, uvs, m->nmeshtexcoord);
    view.uvs = {m->mesh_texcoord + 2 * uv, uvs, m->mesh_facetexcoord + 3 * face};
  }

  if (hull && m->mesh_graphadr[id] >= 0) {
    use_hull(id, view);
    return view;
  }
  const int64_t corners = int64_t{3} * faces;
  check_indices({"model.mesh_face", id}, view.positions.indices, corners, vertices);
  check_indices({"model.mesh_facenormal", id}, view.normals.indices, corners, normals);
  if (uv >= 0) check_indices({"model.mesh_facetexcoord", id}, view.uvs.indices, corners, uvs);
  return view;
}

// A graph holds its numbers of vertices and faces, three ints for each of either, and its faces.
inline void AssetReader::use_hull(int id, MeshView& view) {
  const mjModel* m = model_;
  const Field fields = {"model.mesh_graphadr and mesh_graph", id};
  const int64_t address = m->mesh_graphadr[id];
  check_span(fields, address, 2, m->nmeshgraph);
  const int* graph = m->mesh_graph + address;
  const int64_t vertices = graph[0], faces = graph[1];
  check_span(fields, address, vertices < 0 || faces < 0 ? -1 : 2 + 3 * vertices + 6 * faces,
             m->nmeshgraph);
  const int* corners = graph + 2 + 3 * vertices + 3 * faces;
  check_indices({"model.mesh_graph", id}, corners, 3 * faces, view.positions.count);

  view.triangles = faces;
  view.positions.indices = corners;
  view.normals = {};
  view.creased = true;
  if (!view.uvs.values) return;
  checked({"model.mesh_texcoordnum", id}, view.uvs.count, 1, INT32_MAX);
  hull_uvs_.assign(corners, corners + 3 * faces);
  for (int& index : hull_uvs_) index %= view.uvs.count;
  view.uvs.indices = hull_uvs_.data();
}

inline HeightFieldView AssetReader::height_field(int id) {
  const mjModel* m = model_;
  const int rows = checked({"model.hfield_nrow", id}, m->hfield_nrow[id], 0, INT32_MAX);
  const int columns = checked({"model.hfield_ncol", id}, m->hfield_ncol[id], 0, INT32_MAX);
  const int64_t address = m->hfield_adr[id];
  check_span({"model.hfield_adr, hfield_nrow and hfield_ncol", id}, address, double(rows) * columns,
             m->nhfielddata);
  const double* size = m->hfield_size + 4 * id;
  return {rows,           columns,       m->hfield_data + address, float(size[0]), float(size[1]),
          float(size[2]), float(size[3])};
}

}  // namespace mjsim

#endif  // MJSIM_MODEL_ASSET_READER_H_
