#include "scene_reader.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "fonts.h"

namespace mjsim {
namespace {

using raster::GeomKind;
using raster::Vec3;
using raster::vec3;

constexpr int kLabelSize = 100;  // of mjvGeom.label, which need not end in a zero

// Undoes the scene's transform from the model to the room, in which its cameras are given.
void move_into_model(const mjvScene* scene, raster::Camera& camera) {
  const float scale = scene->scale, w = scene->rotate[0];
  if (!(scale > 0)) refuse("scene.enabletransform is set, but scene.scale is not positive");
  const Vec3 axis = -vec3(scene->rotate + 1);
  const auto turn = [&](Vec3 v) { return v + cross(axis, cross(axis, v) + v * w) * 2.0f; };
  camera.position = turn(camera.position - vec3(scene->translate)) * (1 / scale);
  camera.forward = turn(camera.forward);
  camera.up = turn(camera.up);
  for (float* length : {&camera.center, &camera.half_width, &camera.bottom, &camera.top,
                        &camera.near, &camera.far}) {
    *length /= scale;
  }
}

// Of the kinds that need nothing but a size.
GeomKind simple_kind(int type, bool ignore_unknown) {
  if (type == mjGEOM_CAPSULE) return GeomKind::kCapsule;
  if (type == mjGEOM_BOX) return GeomKind::kBox;
  if (type == mjGEOM_SPHERE || type == mjGEOM_ELLIPSOID) return GeomKind::kEllipsoid;
  if (type == mjGEOM_CYLINDER) return GeomKind::kCylinder;
  if (type == mjGEOM_ARROW) return GeomKind::kArrow;
  if (type == mjGEOM_ARROW1) return GeomKind::kPlainArrow;
  if (type == mjGEOM_ARROW2) return GeomKind::kDoubleArrow;
  if (type == mjGEOM_LINE) return GeomKind::kLine;
  if (type == mjGEOM_LINEBOX) return GeomKind::kLineBox;
  if (type == mjGEOM_TRIANGLE) return GeomKind::kTriangle;
  if (type == mjGEOM_DISC) return GeomKind::kDisc;
  if (type == mjGEOM_LABEL || type == mjGEOM_NONE || ignore_unknown) return GeomKind::kNone;
  throw std::runtime_error("The CPU renderer cannot draw geoms of type " + std::to_string(type) +
                           ". Check model.geom_type and model.site_type.");
}

}  // namespace

raster::Scene& SceneReader::read(const mjModel* m, const ModelSnapshot* snapshot,
                                 const mjvScene* scene) {
  model_ = m;
  snapshot_ = snapshot;
  scene_ = scene;
  if (!snapshot && (scene->flags[mjRND_SEGMENT] || scene->flags[mjRND_DEPTH])) {
    throw std::runtime_error(
        "The CPU renderer does not draw the flags mjRND_SEGMENT and mjRND_DEPTH as colours. "
        "Clear them, and pass segmentation=True or depth=True.");
  }
  if (scene->stereo != mjSTEREO_NONE) {
    throw std::runtime_error(
        "The CPU renderer draws no stereo pairs. Clear scene.stereo, and draw each eye.");
  }
  assets_.use(m);
  assets_.snapshot = snapshot ? &snapshot->assets : nullptr;
  out_.assets = &assets_;
  read_camera();
  read_lights();
  read_effects();

  const int count = checked({"scene.ngeom"}, scene->ngeom, 0, int64_t{1} + scene->maxgeom);
  out_.deformables.clear();
  raster::Geom* geoms = out_.geoms.reset(count);
  for (int i = 0; i < count; i++) read_geom(scene->geoms + i, geoms[i]);
  return out_;
}

// Whether a geom's id is one of `count`.
bool SceneReader::exists(Field field, int id, int64_t count) const {
  if (id >= count && !snapshot_) refuse_value(field, id, 0, count);
  return id >= 0 && id < count;
}

// The size of one of the scene's arrays. With a snapshot, the scene may be another model's.
int64_t SceneReader::capacity(const int* counts, int objects, int64_t in_model) const {
  return snapshot_ ? std::accumulate(counts, counts + objects, int64_t{0}) : in_model;
}

void SceneReader::read_camera() {
  const mjvGLCamera* left = scene_->camera + 0;
  const mjvGLCamera* right = scene_->camera + 1;
  const auto mean = [](float a, float b) { return (a + b) * 0.5f; };
  raster::Camera& camera = out_.camera;
  camera.position = (vec3(left->pos) + vec3(right->pos)) * 0.5f;
  camera.forward = (vec3(left->forward) + vec3(right->forward)) * 0.5f;
  camera.up = (vec3(left->up) + vec3(right->up)) * 0.5f;
  camera.center = mean(left->frustum_center, right->frustum_center);
  camera.half_width = mean(left->frustum_width, right->frustum_width);
  camera.bottom = mean(left->frustum_bottom, right->frustum_bottom);
  camera.top = mean(left->frustum_top, right->frustum_top);
  camera.near = mean(left->frustum_near, right->frustum_near);
  camera.far = mean(left->frustum_far, right->frustum_far);
  camera.orthographic = left->orthographic != 0;
  if (scene_->enabletransform) move_into_model(scene_, camera);
}

void SceneReader::read_lights() {
  const int count = checked({"scene.nlight"}, scene_->nlight, 0, mjMAXLIGHT + 1);
  out_.light_count = 0;
  out_.effects.ambient = 0.3f;  // MuJoCo's, for a scene without lights
  for (int i = 0; i < count; i++) {
    const mjvLight* light = scene_->lights + i;
    const bool spot = has_mjvLight_type ? light->type == mjLIGHT_SPOT : !light->directional;
    if (has_mjvLight_type && !spot && light->type != mjLIGHT_DIRECTIONAL) continue;
    out_.effects.ambient = 0;
    if (i >= raster::kMaxLights) continue;
    raster::SceneLight& out = out_.lights[out_.light_count++];
    out.position = vec3(light->pos);
    out.direction = vec3(light->dir);
    if (light->headlight && dot(out.direction, out.direction) == 0) {
      // Early releases leave it to their renderer to pose the headlight.
      out.position = out_.camera.position;
      out.direction = out_.camera.forward;
    }
    out.ambient = vec3(light->ambient);
    out.diffuse = vec3(light->diffuse);
    out.specular = vec3(light->specular);
    out.attenuation = vec3(light->attenuation);
    out.cutoff = light->cutoff;
    out.exponent = light->exponent;
    out.spot = spot;
    out.casts_shadow = light->castshadow != 0;
  }
}

void SceneReader::read_effects() {
  const mjModel* m = model_;
  const double extent = m->stat.extent;
  out_.detail.slices = m->vis.quality.numslices;
  out_.detail.stacks = m->vis.quality.numstacks;
  out_.detail.quads = m->vis.quality.numquads;

  raster::Effects& effects = out_.effects;
  effects.multisample = m->vis.quality.offsamples > 0;
  effects.cull_faces = scene_->flags[mjRND_CULL_FACE];
  effects.wireframe = scene_->flags[mjRND_WIREFRAME];
  effects.additive = scene_->flags[mjRND_ADDITIVE];
  effects.reflection = scene_->flags[mjRND_REFLECTION];
  effects.line_width = m->vis.global.linewidth;
  // MuJoCo's reaches past the far plane wherever it is recentred.
  effects.plane_reach = 2.1f * m->vis.map.zfar * extent;

  const int shadow_size = m->vis.quality.shadowsize;
  effects.shadow_size = scene_->flags[mjRND_SHADOW] ? shadow_size : 0;
  effects.shadow_reach = extent * m->vis.map.shadowclip;
  effects.shadow_scale = m->vis.map.shadowscale;

  effects.sky = {};
  for (int id = 0; scene_->flags[mjRND_SKYBOX] && effects.sky.id < 0 && id < m->ntex; id++) {
    if (m->tex_type[id] == mjTEXTURE_SKYBOX) effects.sky = texture(id);
  }
  effects.haze = scene_->flags[mjRND_HAZE];
  effects.haze_ratio = m->vis.map.haze;
  effects.haze_color = vec3(m->vis.rgba.haze);

  effects.fog = scene_->flags[mjRND_FOG];
  effects.radial_fog = false;
  effects.fog_start = extent * m->vis.map.fogstart;
  effects.fog_end = extent * m->vis.map.fogend;
  effects.fog_color = vec3(m->vis.rgba.fog);
}

raster::TextureRef SceneReader::texture(int id) const {
  const unsigned type = model_->tex_type[id];
  const unsigned colorspace = has_mjModel_tex_colorspace ? model_->tex_colorspace[id] : 0;
  return {id, int(type << 8 | colorspace)};
}

void SceneReader::read_geom(const mjvGeom* geom, raster::Geom& out) {
  const float* m = geom->mat;
  out.identity.id = geom->objid;
  out.identity.type = geom->objtype;
  out.pose = {{m[0], m[3], m[6]}, {m[1], m[4], m[7]}, {m[2], m[5], m[8]}, vec3(geom->pos)};
  out.size = vec3(geom->size);
  if (out_.look.even_lines && geom->type == mjGEOM_LINE) out.size.x = 3;
  out.color = vec3(geom->rgba);
  out.alpha = geom->rgba[3];
  out.emission = geom->emission;
  out.specular = geom->specular;
  out.shininess = geom->shininess;
  out.reflectance = geom->reflectance;
  out.casts_shadow = (!has_mjvGeom_castshadow || geom->castshadow) &&
                     (geom->category != mjCAT_DECOR || out_.look.decor_shadows);
  out.sort_radius = -1;
  if (geom->objtype == mjOBJ_GEOM) out.sort_radius = geom->modelrbound;
  out.label = geom->label;
  out.label_length = out.label[0] ? strnlen(out.label, kLabelSize) : 0;
  if (out.label_length)
    out_.fonts = &fonts_at(snapshot_ ? snapshot_->font_scale : kDefaultFontScale);

  read_texture(geom, out);
  out.has_uv = geom->texcoord != 0;
  out.project_by_size = geom->dataid >= 0;
  read_shape(geom, out);
}

// A release keeps a geom's texture in the geom, or in its material, or in both.
void SceneReader::read_texture(const mjvGeom* geom, raster::Geom& out) const {
  const mjModel* m = model_;
  int id = -1;
  out.repeat[0] = out.repeat[1] = 0;
  out.repeat_per_length = false;
  if (has_mjvGeom_texid && geom->texid >= 0) {
    if (geom->matid >= 0) id = geom->texid;
    out.repeat[0] = geom->texrepeat[0];
    out.repeat[1] = geom->texrepeat[1];
    out.repeat_per_length = geom->texuniform != 0;
  } else if (has_mjvGeom_matid && exists({"A geom's matid"}, geom->matid, m->nmat)) {
    const int material = geom->matid;
    id = m->mat_texid[material * mjNTEXROLE + mjTEXROLE_RGB];
    out.repeat[0] = m->mat_texrepeat[2 * material];
    out.repeat[1] = m->mat_texrepeat[2 * material + 1];
    out.repeat_per_length = m->mat_texuniform[material] != 0;
  }
  if (out_.look.whole_repeats) {
    for (float& repeat : out.repeat) repeat = std::trunc(repeat);
  }
  out.texture = {};
  if (exists({"A geom's texid (model.mat_texid)"}, id, m->ntex)) out.texture = texture(id);
}

void SceneReader::read_shape(const mjvGeom* geom, raster::Geom& out) {
  const mjModel* m = model_;
  const int type = geom->type, dataid = geom->dataid;
  out.tiled = false;
  out.kind = GeomKind::kNone;
  if (type == mjGEOM_MESH || type == mjGEOM_SDF) {
    // Its dataid is twice the mesh's id, plus 1 for the convex hull.
    out.asset = dataid >> 1;
    if (exists({"A geom's mesh (model.geom_dataid)"}, out.asset, m->nmesh))
      out.kind = dataid % 2 ? GeomKind::kHull : GeomKind::kMesh;
  } else if (type == mjGEOM_HFIELD) {
    out.asset = dataid;
    if (exists({"A geom's height field (model.geom_dataid)"}, dataid, m->nhfield))
      out.kind = GeomKind::kHeightField;
  } else if (type == mjGEOM_SKIN || type == mjGEOM_FLEX) {
    out.kind = GeomKind::kDeformable;
    out.asset = out_.deformables.size();
    out_.deformables.push(type == mjGEOM_SKIN ? read_skin(geom->objid) : read_flex(geom));
  } else if (type == mjGEOM_PLANE) {
    read_plane(geom, out);
  } else {
    out.kind = simple_kind(type, snapshot_);
  }
}

void SceneReader::read_plane(const mjvGeom* geom, raster::Geom& out) const {
  out.kind = GeomKind::kPlane;
  out.tile_size = out.size;
  out.tile_repeat[0] = out.tile_repeat[1] = 0;
  out.tiled = geom->dataid >= 0 && geom->objtype == mjOBJ_GEOM;
  if (!snapshot_) {
    if (!out.tiled) return;
    const int id = checked({"A plane's objid"}, geom->objid, 0, model_->ngeom);
    read_plane_repeat(model_, id, out.tile_repeat);
  } else if (size_t(geom->dataid) < snapshot_->planes.size()) {
    const ModelSnapshot::Plane& plane = snapshot_->planes[geom->dataid];
    out.tiled = true;
    out.tile_size = plane.size;
    std::copy_n(plane.repeat, 2, out.tile_repeat);
  }
}

raster::DeformableView SceneReader::read_skin(int id) const {
  const mjModel* m = model_;
  checked({"A skin's objid"}, id, 0, scene_->nskin);
  if (!exists({"A skin's objid"}, id, m->nskin)) return {};
  const int64_t face = m->skin_faceadr[id], vertex = scene_->skinvertadr[id];
  const int64_t uv = m->skin_texcoordadr[id];
  const int faces = m->skin_facenum[id], vertices = scene_->skinvertnum[id];
  check_span({"model.skin_faceadr and skin_facenum", id}, face, faces, m->nskinface);
  check_span({"model.skin_vertadr and skin_vertnum", id}, vertex, vertices,
             capacity(scene_->skinvertnum, scene_->nskin, m->nskinvert));
  const int* corners = m->skin_face + 3 * face;
  check_indices({"model.skin_face", id}, corners, int64_t{3} * faces, vertices);

  raster::DeformableView view = {};
  view.surface.triangles = faces;
  view.surface.positions = {scene_->skinvert + 3 * vertex, vertices, corners};
  view.surface.normals = {scene_->skinnormal + 3 * vertex, vertices, corners};
  if (uv >= 0) {
    check_span({"model.skin_texcoordadr and skin_vertnum", id}, uv, vertices, m->nskintexvert);
    view.surface.uvs = {m->skin_texcoord + 2 * uv, vertices, corners};
  }
  return view;
}

raster::DeformableView SceneReader::read_flex(const mjvGeom* geom) const {
  const mjModel* m = model_;
  const mjvScene* scene = scene_;
  const int id = checked({"A flex's objid"}, geom->objid, 0, scene->nflex);
  const bool in_model = exists({"A flex's objid"}, id, m->nflex);

  // The scene's faces lie flex after flex.
  int64_t first = 0;
  for (int i = 0; i < id; i++) first += scene->flexfacenum[i];
  checked({"scene.flexfaceadr", id}, scene->flexfaceadr[id], first, first + 1);
  const int used = checked({"scene.flexfaceused", id}, scene->flexfaceused[id], 0,
                           int64_t{1} + scene->flexfacenum[id]);

  // A flex of several materials has a geom for each run of its faces, which its size gives.
  const Vec3 size = vec3(geom->size);
  const bool whole = geom->dataid < 0;
  const int begin = whole ? 0 : raster::clamp(size.y, 0, used);
  const int end = whole ? used : raster::clamp(size.y + size.z, begin, used);
  const int64_t corner = 3 * (first + begin);
  const int corners = 3 * (end - begin);
  raster::DeformableView view = {};
  view.surface.triangles = end - begin;
  view.surface.positions = {scene->flexface + 3 * corner, corners, nullptr};
  view.surface.normals = {scene->flexnormal + 3 * corner, corners, nullptr};
  if (geom->texcoord && scene->flextexcoord) {
    view.surface.uvs = {scene->flextexcoord + 2 * corner, corners, nullptr};
  }
  if (size.x <= 0 || geom->dataid > 0 || (scene->flexskinopt && used)) return view;

  const int64_t vertex = scene->flexvertadr[id], edge = scene->flexedgeadr[id];
  const int vertices = scene->flexvertnum[id], edges = scene->flexedgenum[id];
  check_span({"model.flex_vertadr and flex_vertnum", id}, vertex, vertices,
             capacity(scene->flexvertnum, scene->nflex, m->nflexvert));
  check_span({"model.flex_edgeadr and flex_edgenum", id}, edge, edges,
             capacity(scene->flexedgenum, scene->nflex, m->nflexedge));
  // A rope's skin is both.
  const bool rope = scene->flexskinopt && in_model && m->flex_dim[id] == 1 && !out_.look.bare_ropes;
  view.vertices = scene->flexvert + 3 * vertex;
  view.balls = rope || scene->flexvertopt ? vertices : 0;
  view.edges = scene->flexedge + 2 * edge;
  view.rods = rope || scene->flexedgeopt ? edges : 0;
  check_indices({"model.flex_edge", id}, view.edges, int64_t{2} * view.rods, vertices);
  return view;
}

}  // namespace mjsim
