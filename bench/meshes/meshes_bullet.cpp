// A quantised btBvhTriangleMeshShape for the terrain and GImpact for the twins, without margins.
// Each body keeps its own algorithm and manifold, so Bullet is spared its broad phase.
#include "contacts/bullet_bodies.h"
#include "meshes/meshes.h"

#include <BulletCollision/CollisionDispatch/btCollisionObjectWrapper.h>
#include <BulletCollision/Gimpact/btGImpactCollisionAlgorithm.h>
#include <BulletCollision/Gimpact/btGImpactShape.h>

namespace {
btCollisionObjectWrapper wrap(const btCollisionObject &object) {
    return {nullptr, object.getCollisionShape(), &object, object.getWorldTransform(), -1, -1};
}

struct Bullet {
    btTriangleIndexVertexArray triangles;
    std::vector<std::unique_ptr<btCollisionShape>> shapes; // the still mesh's is last
    btCollisionObject ground;
    std::vector<btCollisionObject> objects;
    btDefaultCollisionConfiguration configuration;
    btCollisionDispatcher dispatcher{&configuration};
    std::vector<btCollisionAlgorithm *> algorithms;
    btManifoldArray manifolds;

    std::unique_ptr<btCollisionShape> make_twin() {
        auto twin = std::make_unique<btGImpactMeshShape>(&triangles);
        twin->setMargin(0);
        twin->updateBound();
        return twin;
    }

    explicit Bullet(const MeshScene &scene)
        : triangles(int(scene.mesh.count), reinterpret_cast<int *>(scene.mesh.indices),
                    sizeof *scene.mesh.indices, int(scene.mesh.point_count), scene.mesh.points[0],
                    sizeof *scene.mesh.points),
          objects(scene.bodies.count), configuration(pools(scene.bodies.count + 100)) {
        if (scene.twin) {
            btGImpactCollisionAlgorithm::registerAlgorithm(&dispatcher);
            for (int k = 0; k < 2; k++) shapes.push_back(make_twin());
        } else {
            for (auto &hull : scene.bodies.hulls)
                shapes.push_back(make_shape(scene.bodies, hull, false));
            shapes.push_back(std::make_unique<btBvhTriangleMeshShape>(&triangles, true));
        }
        ground.setCollisionShape(shapes.back().get());
        for (size_t i = 0; i < objects.size(); i++) {
            objects[i].setCollisionShape(shapes[i % HULL_KINDS].get());
            const auto a = wrap(objects[i]), b = wrap(ground);
            algorithms.push_back(
                dispatcher.findAlgorithm(&a, &b, nullptr, BT_CONTACT_POINT_ALGORITHMS));
        }
    }

    ~Bullet() {
        for (btCollisionAlgorithm *algorithm : algorithms) {
            algorithm->~btCollisionAlgorithm();
            dispatcher.freeCollisionAlgorithm(algorithm);
        }
    }

    void find(const MeshScene &scene, List &contacts) {
        const btDispatcherInfo info;
        for (uint32_t i = 0; i < objects.size(); i++) {
            objects[i].setWorldTransform(transform(scene.bodies.poses[i]));
            const auto a = wrap(objects[i]), b = wrap(ground);
            btManifoldResult result(&a, &b);
            algorithms[i]->processCollision(&a, &b, info, &result);
            manifolds.resize(0);
            algorithms[i]->getAllContactManifolds(manifolds);
            for (int k = 0; k < manifolds.size(); k++)
                add_manifold(contacts, {i, i}, *manifolds[k]);
        }
    }
};
} // namespace

BENCH_REGISTER(bullet) {
    add_mesh_finder("bullet", &finder_of<Bullet, MeshScene>);
}
