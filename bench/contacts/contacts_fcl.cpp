// DynamicAABBTreeCollisionManager and fcl::collide in double, as packaged. "fcl" uses libccd (MPR),
// "fcl-indep" FCL's own GJK and EPA. Only boxes get more than one point.
#include <fcl/broadphase/broadphase_dynamic_AABB_tree.h>
#include <fcl/narrowphase/collision.h>

#include "contacts/contacts.h"

#include <memory>
#include <vector>

namespace {
using Geometry = std::shared_ptr<fcl::CollisionGeometryd>;

Geometry make_shape(const Bodies &bodies, const BodyHull &hull) {
    if (bodies.form == FORM_SPHERE) return std::make_shared<fcl::Sphered>(SPHERE_RADIUS);
    if (bodies.form == FORM_BOX)
        return std::make_shared<fcl::Boxd>(fcl::Vector3d::Constant(2 * BOX_HALF));
    if (bodies.form == FORM_CAPSULE)
        return std::make_shared<fcl::Capsuled>(CAPSULE_RADIUS, 2 * CAPSULE_HALF);
    auto points = std::make_shared<std::vector<fcl::Vector3d>>();
    auto faces = std::make_shared<std::vector<int>>();
    for (auto &p : hull.points) points->emplace_back(p[0], p[1], p[2]);
    for (auto &t : hull.triangles) faces->insert(faces->end(), {3, t[0], t[1], t[2]});
    return std::make_shared<fcl::Convexd>(points, int(HULL_TRIANGLES), faces, true);
}

// FCL's computeAABB() bounds a turned shape by the sphere around its local box, which is very loose
// (1.7 times too wide for a sphere). This sets a box as tight as Bullet's and Jolt's.
struct Object : fcl::CollisionObjectd {
    using fcl::CollisionObjectd::CollisionObjectd;
    void place(const BodyPose &pose, Form shape) {
        const float *p = pose.position, *q = pose.rotation;
        fcl::Quaterniond turn(q[3], q[0], q[1], q[2]);
        if (shape == FORM_CAPSULE)
            turn *= fcl::Quaterniond(M_SQRT1_2, M_SQRT1_2, 0, 0); // FCL's lies along z
        setTransform(turn.normalized(), fcl::Vector3d(p[0], p[1], p[2]));
        const fcl::AABBd &local = cgeom->aabb_local;
        fcl::Vector3d centre = t * local.center(), half = (local.max_ - local.min_) / 2;
        if (shape == FORM_CAPSULE)
            half = (t.linear().col(2).cwiseAbs() * CAPSULE_HALF).array() + CAPSULE_RADIUS;
        else if (shape != FORM_SPHERE)
            half = t.linear().cwiseAbs() * half;
        aabb.min_ = centre - half, aabb.max_ = centre + half;
    }
};

struct Fcl {
    std::vector<Object> objects;
    fcl::DynamicAABBTreeCollisionManagerd manager;
    fcl::CollisionRequestd request{4, true};
    fcl::CollisionResultd result;
    std::vector<abut_pair> found;

    Fcl(const Bodies &bodies, fcl::GJKSolverType solver) {
        request.gjk_solver_type = solver;
        std::vector<Geometry> shapes;
        for (const BodyHull &hull : bodies.hulls) shapes.push_back(make_shape(bodies, hull));
        for (size_t i = 0; i < bodies.count; i++)
            objects.emplace_back(shapes[bodies.form == FORM_HULL ? i % shapes.size() : 0]);
        place(bodies);
        std::vector<fcl::CollisionObjectd *> all;
        for (Object &object : objects) all.push_back(&object);
        manager.registerObjects(all);
    }

    uint32_t id(fcl::CollisionObjectd *object) const {
        return static_cast<Object *>(object) - objects.data();
    }

    void place(const Bodies &bodies) {
        for (size_t i = 0; i < bodies.count; i++) objects[i].place(bodies.poses[i], bodies.form);
    }

    void find(const Bodies &bodies, List &contacts) {
        place(bodies);
        manager.update();
        found.clear();
        manager.collide(this, [](fcl::CollisionObjectd *a, fcl::CollisionObjectd *b, void *data) {
            Fcl &self = *static_cast<Fcl *>(data);
            self.found.push_back({self.id(a), self.id(b)});
            return false;
        });
        for (abut_pair pair : found) {
            result.clear();
            if (!fcl::collide<double>(&objects[pair.a], &objects[pair.b], request, result))
                continue;
            const fcl::Vector3d &n = result.getContact(0).normal;
            FoundContact *contact = add_contact(&contacts, pair, n[0], n[1], n[2]);
            for (size_t k = 0; k < result.numContacts(); k++) {
                const fcl::Contactd &point = result.getContact(k);
                // The sign of the depth differs among FCL's solvers.
                add_point(contact, point.pos[0], point.pos[1], point.pos[2],
                          std::abs(point.penetration_depth));
            }
        }
    }
};
} // namespace

BENCH_REGISTER(fcl) {
    add_contact_finder("fcl", &finder_of<Fcl, Bodies, fcl::GST_LIBCCD>);
    add_contact_finder("fcl-indep", &finder_of<Fcl, Bodies, fcl::GST_INDEP>);
}
