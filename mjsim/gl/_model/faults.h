// The checks that the CPU back end makes as it reads, for one that lets MuJoCo do the reading.
#ifndef MJSIM_MODEL_FAULTS_H_
#define MJSIM_MODEL_FAULTS_H_

#include <cstdio>

#include "asset_reader.h"

namespace mjsim {

// Returns null, or a message that names the field and lasts until this thread's next call.
template <typename Check>
const char* fault_of(Check check) {
  static thread_local char message[500];
  try {
    check();
    return nullptr;
  } catch (const std::exception& error) {
    std::snprintf(message, sizeof message, "%s", error.what());
    return message;
  }
}

// MuJoCo also takes textures that colour no surface, and decodes those on disk by itself.
inline void check_texture(const mjModel* m, AssetReader& assets, int id) {
  const int channels = texture_channels(m, id);
  const int64_t address = m->tex_adr[id];
  if (address < 0 && has_mj_loadTexture) {
    checked({"model.tex_adr is negative, so model.tex_pathadr", id}, m->tex_pathadr[id], 0,
            m->npaths);
  } else if (channels == 3 || channels == 4) {
    assets.texture(id);
  } else {
    check_span({"model.tex_adr, tex_width, tex_height and tex_nchannel", id}, address,
               double(m->tex_width[id]) * m->tex_height[id] * channels, m->ntexdata);
  }
}

inline void check_asset(const mjModel* m, int objtype, int id) {
  AssetReader assets(m);
  if (objtype == mjOBJ_TEXTURE) {
    check_texture(m, assets, id);
  } else if (objtype == mjOBJ_MESH) {
    assets.mesh(id, false);
    assets.mesh(id, true);
  } else {
    assets.height_field(id);
  }
}

inline void check_skin(const mjModel* m, int id) {
  const int64_t face = m->skin_faceadr[id], uv = m->skin_texcoordadr[id];
  const int faces = m->skin_facenum[id], vertices = m->skin_vertnum[id];
  check_span({"model.skin_faceadr and skin_facenum", id}, face, faces, m->nskinface);
  check_indices({"model.skin_face", id}, m->skin_face + 3 * face, int64_t{3} * faces, vertices);
  if (uv >= 0) {
    check_span({"model.skin_texcoordadr and skin_vertnum", id}, uv, vertices, m->nskintexvert);
  }
}

inline void check_flex(const mjModel* m, const mjvScene* scene, int id) {
  const int64_t edge = scene->flexedgeadr[id];
  const int vertices = scene->flexvertnum[id], edges = scene->flexedgenum[id];
  check_span({"model.flex_vertadr and flex_vertnum", id}, scene->flexvertadr[id], vertices,
             m->nflexvert);
  check_span({"model.flex_edgeadr and flex_edgenum", id}, edge, edges, m->nflexedge);
  check_indices({"model.flex_edge", id}, scene->flexedge + 2 * edge, int64_t{2} * edges, vertices);
}

inline void check_geom(const mjModel* m, const mjvGeom* geom) {
  const int type = geom->type, dataid = geom->dataid;
  if (has_mjvGeom_texid) {
    checked({"A geom's texid (model.mat_texid)"}, geom->texid, INT32_MIN, m->ntex);
  }
  if (geom->matid >= 0 && has_mjvGeom_matid) {
    checked({"A geom's material (model.geom_matid)"}, geom->matid, 0, m->nmat);
    const int texture = m->mat_texid[mjNTEXROLE * geom->matid + mjTEXROLE_RGB];
    checked({"model.mat_texid", geom->matid}, texture, INT32_MIN, m->ntex);
  }
  if (dataid >= 0 && (type == mjGEOM_MESH || type == mjGEOM_SDF)) {
    checked({"A geom's mesh (model.geom_dataid)"}, dataid / 2, 0, m->nmesh);
  } else if (dataid >= 0 && type == mjGEOM_HFIELD) {
    checked({"A geom's height field (model.geom_dataid)"}, dataid, 0, m->nhfield);
  } else if (type == mjGEOM_SKIN) {
    checked({"A skin's objid (model.geom_type)"}, geom->objid, 0, m->nskin);
  } else if (type == mjGEOM_FLEX) {
    checked({"A flex's objid (model.geom_type)"}, geom->objid, 0, m->nflex);
  }
}

// For mjr_upload*: a texture, mesh or height field (an mjtObj).
inline const char* asset_fault(const mjModel* m, int objtype, int id) {
  return fault_of([&] { check_asset(m, objtype, id); });
}

// For mjr_makeContext: all of those, and the skins.
inline const char* assets_fault(const mjModel* m) {
  return fault_of([&] {
    for (int id = 0; id < m->ntex; id++) check_asset(m, mjOBJ_TEXTURE, id);
    for (int id = 0; id < m->nmesh; id++) check_asset(m, mjOBJ_MESH, id);
    for (int id = 0; id < m->nhfield; id++) check_asset(m, mjOBJ_HFIELD, id);
    for (int id = 0; id < m->nskin; id++) check_skin(m, id);
  });
}

// For mjr_render.
inline const char* scene_fault(const mjModel* m, const mjvScene* scene) {
  return fault_of([&] {
    for (int i = 0; i < scene->ngeom; i++) check_geom(m, &scene->geoms[i]);
    for (int id = 0; id < scene->nflex; id++) check_flex(m, scene, id);
  });
}

}  // namespace mjsim

#endif  // MJSIM_MODEL_FAULTS_H_
