#include "model_snapshot.h"

#include <algorithm>
#include <cstring>

#include "mjsim/gl/_model/faults.h"
#include "model_assets.h"

namespace mjsim {
namespace {

template <class T>
T* copy_into(std::vector<std::shared_ptr<void>>& owners, const T* values, int64_t count) {
  if (!values || count <= 0) return nullptr;
  const auto copy = std::make_shared<std::vector<T>>(values, values + count);
  owners.push_back(copy);
  return copy->data();
}

// An asset that is broken does no harm until it is drawn.
template <class T, class Read>
std::shared_ptr<raster::Deferred<T>> or_failure(Read read) {
  try {
    return read();
  } catch (const std::runtime_error& error) {
    return raster::defer_load<T>(
        [message = std::string(error.what())]() -> std::shared_ptr<const T> {
          throw std::runtime_error(message);
        });
  }
}

}  // namespace

FixedAssets::FixedAssets(const mjModel* m, raster::Look look, std::shared_ptr<void> owner)
    : owner(owner) {
  assets.textures.resize(m->ntex);
  for (int id = 0; id < m->ntex; id++) {
    const int channels = texture_channels(m, id);
    if (m->tex_adr[id] < 0 || (channels != 3 && channels != 4)) continue;
    assets.textures[id] = raster::defer_load<raster::Texture>([=] {
      ModelAssets source(look);
      source.use(m);
      return raster::prepare(source.texture(id), raster::Reach::kRun);
    });
  }
  for (int id = 0; id < m->nmesh; id++) {
    const auto read = [&](bool hull) {
      return raster::defer_load<raster::Mesh>(
          [=] { return raster::prepare(AssetReader(m).mesh(id, hull), raster::Reach::kRun); });
    };
    assets.meshes.push_back(read(false));
    assets.hulls.push_back(m->mesh_graphadr[id] < 0 ? assets.meshes[id] : read(true));
  }
}

void read_plane_repeat(const mjModel* m, int geom, float repeat[2]) {
  const int material = checked({"model.geom_matid", geom}, m->geom_matid[geom], INT32_MIN, m->nmat);
  for (int k = 0; k < 2; k++) repeat[k] = material < 0 ? 0 : m->mat_texrepeat[2 * material + k];
}

ModelSnapshot::ModelSnapshot(const mjModel* m, raster::Look look, const FixedAssets* fixed)
    : look_(look) {
  std::memset(model.storage_, 0, sizeof model.storage_);
#define VALUE(field) model.field = m->field;
#define ARRAY(type, field, count) model.field = copy_into<type>(arrays_, m->field, count);
  // clang-format off
  VALUE(stat.extent) VALUE(vis.global.linewidth) VALUE(vis.quality.shadowsize)
  VALUE(vis.quality.offsamples) VALUE(vis.quality.numslices) VALUE(vis.quality.numstacks)
  VALUE(vis.quality.numquads) VALUE(vis.map.fogstart) VALUE(vis.map.fogend) VALUE(vis.map.zfar)
  VALUE(vis.map.haze) VALUE(vis.map.shadowclip) VALUE(vis.map.shadowscale)
  VALUE(ntex) VALUE(nmat) VALUE(nmesh) VALUE(nhfield) VALUE(nflex)
  VALUE(nskin) VALUE(nskinvert) VALUE(nskinface) VALUE(nskintexvert)
  ARRAY(int, tex_type, m->ntex) ARRAY(int, flex_dim, m->nflex)
  ARRAY(int, skin_faceadr, m->nskin) ARRAY(int, skin_facenum, m->nskin)
  ARRAY(int, skin_texcoordadr, m->nskin) ARRAY(int, skin_face, 3 * m->nskinface)
  ARRAY(float, skin_texcoord, 2 * m->nskintexvert) ARRAY(int, tex_colorspace, m->ntex)
  std::copy_n(+m->vis.rgba.fog, 4, +model.vis.rgba.fog);
  // clang-format on
#undef VALUE
#undef ARRAY
  std::copy_n(+m->vis.rgba.haze, 4, +model.vis.rgba.haze);
  set_materials(m->mat_texid, m->mat_texrepeat, m->mat_texuniform);

  for (int geom = 0; geom < m->ngeom; geom++) {
    if (m->geom_type[geom] != mjGEOM_PLANE) continue;
    const mjtNum* size = m->geom_size + 3 * geom;
    planes.push_back({{float(size[0]), float(size[1]), float(size[2])}, {}});
    read_plane_repeat(m, geom, planes.back().repeat);
  }

  if (fixed) {
    assets = fixed->assets;
    lender_ = fixed->owner;
  }
  assets.textures.resize(m->ntex);
  assets.meshes.resize(m->nmesh);
  assets.hulls.resize(m->nmesh);
  assets.height_fields.resize(m->nhfield);
  for (int id = 0; id < m->ntex; id++) {
    if (!assets.textures[id]) upload(m, mjOBJ_TEXTURE, id, raster::Reach::kRun);
  }
  for (int id = 0; id < m->nmesh && !fixed; id++) upload(m, mjOBJ_MESH, id, raster::Reach::kRun);
  for (int id = 0; id < m->nhfield; id++) upload(m, mjOBJ_HFIELD, id, raster::Reach::kProcess);
}

void ModelSnapshot::set_materials(const int* texid, const float* texrepeat,
                                  const mjtByte* texuniform) {
  Arrays arrays;
  model.mat_texid = copy_into(arrays, texid, mjNTEXROLE * model.nmat);
  model.mat_texrepeat = copy_into(arrays, texrepeat, 2 * model.nmat);
  model.mat_texuniform = copy_into(arrays, texuniform, model.nmat);
  materials_ = arrays;
}

raster::DeferredTexture ModelSnapshot::read_texture(const mjModel* m, int id,
                                                    raster::Reach reach) const {
  ModelAssets source(look_);
  source.use(m);
  try {
    return raster::defer(source.texture(id), reach);
  } catch (const UnusableTexture& error) {
    mju_warning("texture %d: not uploaded. %s", id, error.what());
    return raster::defer(white_texture(m->tex_type[id] != mjTEXTURE_2D), reach);
  }
}

void ModelSnapshot::upload(const mjModel* m, int objtype, int id, raster::Reach reach) {
  AssetReader reader(m);
  if (objtype == mjOBJ_TEXTURE) {
    assets.textures[id] = or_failure<raster::Texture>([&] { return read_texture(m, id, reach); });
  } else if (objtype == mjOBJ_MESH) {
    const auto read = [&](bool hull) {
      return or_failure<raster::Mesh>([&] { return raster::defer(reader.mesh(id, hull), reach); });
    };
    assets.meshes[id] = read(false);
    assets.hulls[id] = m->mesh_graphadr[id] < 0 ? assets.meshes[id] : read(true);
  } else {
    assets.height_fields[id] = or_failure<raster::Mesh>(
        [&] { return raster::defer(reader.height_field(id), m->vis.quality.numquads); });
  }
}

const char* take_snapshot(const mjModel* m, raster::Look look, const FixedAssets* fixed,
                          ModelSnapshot** out) {
  return fault_of([&] { *out = new ModelSnapshot(m, look, fixed); });
}

const char* upload_into(ModelSnapshot* snapshot, const mjModel* m, int objtype, int id) {
  // An edited asset is seldom another process's too.
  return fault_of([&] { snapshot->upload(m, objtype, id, raster::Reach::kProcess); });
}

}  // namespace mjsim
