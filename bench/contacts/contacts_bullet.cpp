// btCollisionWorld. For hulls "bullet" adds one point a frame to a persistent manifold, and
// "bullet-clip" clips faces for a whole manifold at once.
#include <btBulletCollisionCommon.h>

#include "contacts/contacts.h"

#include <memory>
#include <vector>

namespace {
btTransform transform(const BodyPose &pose) {
    const float *p = pose.position, *q = pose.rotation;
    return btTransform(btQuaternion(q[0], q[1], q[2], q[3]), btVector3(p[0], p[1], p[2]));
}

btDefaultCollisionConstructionInfo pools(size_t bodies) {
    btDefaultCollisionConstructionInfo info;
    info.m_defaultMaxPersistentManifoldPoolSize = info.m_defaultMaxCollisionAlgorithmPoolSize =
        int(12 * bodies);
    return info;
}

std::unique_ptr<btCollisionShape> make_shape(const Bodies &bodies, const BodyHull &hull,
                                             bool clip) {
    if (bodies.form == FORM_SPHERE) return std::make_unique<btSphereShape>(SPHERE_RADIUS);
    if (bodies.form == FORM_CAPSULE)
        return std::make_unique<btCapsuleShape>(CAPSULE_RADIUS, 2 * CAPSULE_HALF);
    if (bodies.form == FORM_BOX) {
        auto box = std::make_unique<btBoxShape>(btVector3(1, 1, 1) * BOX_HALF);
        box->setMargin(0);
        return box;
    }
    auto shape =
        std::make_unique<btConvexHullShape>(hull.points[0], HULL_POINTS, sizeof hull.points[0]);
    shape->setMargin(0);
    shape->recalcLocalAabb();
    if (clip) shape->initializePolyhedralFeatures();
    return shape;
}

struct Bullet {
    std::vector<std::unique_ptr<btCollisionShape>> shapes;
    std::vector<btCollisionObject> objects;
    btDefaultCollisionConfiguration configuration;
    btCollisionDispatcher dispatcher{&configuration};
    btDbvtBroadphase tree;
    btCollisionWorld world{&dispatcher, &tree, &configuration};

    Bullet(const Bodies &bodies, bool deferred, bool clip)
        : objects(bodies.count), configuration(pools(bodies.count)) {
        tree.m_deferedcollide = deferred;
        for (const BodyHull &hull : bodies.hulls) shapes.push_back(make_shape(bodies, hull, clip));
        place(bodies);
        for (size_t i = 0; i < bodies.count; i++) {
            objects[i].setCollisionShape(
                shapes[bodies.form == FORM_HULL ? i % shapes.size() : 0].get());
            objects[i].setCollisionFlags(0);
            world.addCollisionObject(&objects[i]);
        }
        tree.optimize();
    }

    // The world would search all the pairs once for each body that it lets go of.
    ~Bullet() {
        btOverlappingPairCache &cache = *tree.getOverlappingPairCache();
        while (int count = cache.getNumOverlappingPairs()) {
            const btBroadphasePair &last = cache.getOverlappingPairArray()[count - 1];
            cache.removeOverlappingPair(last.m_pProxy0, last.m_pProxy1, &dispatcher);
        }
    }

    uint32_t id(const void *object) const {
        return static_cast<const btCollisionObject *>(object) - objects.data();
    }

    void place(const Bodies &bodies) {
        for (size_t i = 0; i < bodies.count; i++)
            objects[i].setWorldTransform(transform(bodies.poses[i]));
    }

    void harvest(List &contacts) {
        for (int i = 0; i < dispatcher.getNumManifolds(); i++) {
            const btPersistentManifold &manifold = *dispatcher.getManifoldByIndexInternal(i);
            if (!manifold.getNumContacts()) continue;
            const btVector3 &n = manifold.getContactPoint(0).m_normalWorldOnB;
            FoundContact *contact = add_contact(
                &contacts, {id(manifold.getBody0()), id(manifold.getBody1())}, n[0], n[1], n[2]);
            for (int k = 0; k < manifold.getNumContacts(); k++) {
                const btVector3 &p = manifold.getContactPoint(k).m_positionWorldOnB;
                add_point(contact, p[0], p[1], p[2], -manifold.getContactPoint(k).m_distance1);
            }
        }
    }

    void find(const Bodies &bodies, List &contacts) {
        place(bodies);
        world.performDiscreteCollisionDetection();
        harvest(contacts);
    }
};
} // namespace

BENCH_REGISTER(bullet) {
    add_contact_finder("bullet", &finder_of<Bullet, Bodies, false, false>);
    add_contact_finder("bullet-deferred", &finder_of<Bullet, Bodies, true, false>);
    add_contact_finder("bullet-clip", &finder_of<Bullet, Bodies, true, true>);
}
