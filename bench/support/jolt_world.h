// Jolt's bodies and BroadPhaseQuadTree, driven as PhysicsSystem::Update drives them, on one thread.
#pragma once
#include <Jolt/Jolt.h>
// Jolt.h must come first.
#include <Jolt/Core/Factory.h>
#include <Jolt/Physics/Body/BodyCreationSettings.h>
#include <Jolt/Physics/Body/BodyManager.h>
#include <Jolt/Physics/Body/BodyPair.h>
#include <Jolt/Physics/Collision/BroadPhase/BroadPhaseQuadTree.h>
#include <Jolt/RegisterTypes.h>

#include <algorithm>
#include <vector>

class JoltWorld {
    struct Library {
        Library() {
            if (JPH::Factory::sInstance) return;
            JPH::RegisterDefaultAllocator();
            JPH::Factory::sInstance = new JPH::Factory;
            JPH::RegisterTypes();
        }
    };
    struct OneLayer : JPH::BroadPhaseLayerInterface {
        JPH::uint GetNumBroadPhaseLayers() const override {
            return 1;
        }
        JPH::BroadPhaseLayer GetBroadPhaseLayer(JPH::ObjectLayer) const override {
            return JPH::BroadPhaseLayer(0);
        }
    };
    template <class Report> struct Collector : JPH::BodyPairCollector {
        Report report;
        explicit Collector(Report report) : report(report) {}
        void AddHit(const JPH::BodyPair &p) override {
            report(p.mBodyA.GetIndex(), p.mBodyB.GetIndex());
        }
    };

    Library library_;
    OneLayer layers_;
    JPH::BodyManager bodies_;
    JPH::BroadPhaseQuadTree tree_;
    std::vector<JPH::BodyID> ids_;
    size_t awake_ = 0;

    // Jolt sorts the ids it is given, so it gets copies, in small batches as in PhysicsSystem.
    template <class Work> void in_batches(Work work) {
        JPH::BodyID batch[64];
        for (size_t first = 0; first < awake_; first += 64) {
            int count = int(std::min<size_t>(64, awake_ - first));
            std::copy_n(&ids_[first], count, batch);
            work(batch, count);
        }
    }

  public:
    explicit JoltWorld(size_t capacity) {
        bodies_.Init(JPH::uint(capacity), 1, layers_);
        tree_.Init(&bodies_, layers_);
    }

    const JPH::Body &body(size_t i) const {
        return *bodies_.GetBodies()[i];
    }

    void add(const JPH::Shape *shape, JPH::Vec3 position, JPH::Quat rotation) {
        JPH::BodyCreationSettings settings(shape, position, rotation, JPH::EMotionType::Dynamic, 0);
        settings.mOverrideMassProperties = JPH::EOverrideMassProperties::MassAndInertiaProvided;
        settings.mMassPropertiesOverride.SetMassAndInertiaOfSolidBox(JPH::Vec3::sOne(), 1);
        JPH::Body *body = bodies_.AllocateBody(settings);
        bodies_.AddBody(body);
        ids_.push_back(body->GetID());
    }

    // After the last add(): builds the tree and wakes every body.
    void start() {
        std::vector<JPH::BodyID> ids = ids_;
        int count = int(ids.size());
        tree_.AddBodiesFinalize(ids.data(), count, tree_.AddBodiesPrepare(ids.data(), count));
        bodies_.ActivateBodies(ids_.data(), count);
        awake_ = ids_.size();
    }

    void sleep_from(size_t first) {
        bodies_.DeactivateBodies(ids_.data() + first, int(awake_ - first));
        awake_ = first;
    }

    // place(body, index) gives each awake body its new pose.
    template <class Place> void move(Place place) {
        in_batches([&](JPH::BodyID *ids, int count) {
            for (int i = 0; i < count; i++) place(bodies_.GetBody(ids[i]), ids[i].GetIndex());
            tree_.NotifyBodiesAABBChanged(ids, count, false);
        });
    }

    // Rebuilds the parts of the tree that changed.
    void rebuild() {
        tree_.FrameSync();
        tree_.LockModifications();
        tree_.UpdateFinalize(tree_.UpdatePrepare());
        tree_.UnlockModifications();
    }

    // Calls report(a, b) for each pair in which at least one body is awake.
    template <class Report> void find(Report report) {
        Collector<Report> collector(report);
        in_batches([&](JPH::BodyID *ids, int count) {
            tree_.FindCollidingPairs(ids, count, 0, {}, {}, collector);
        });
    }
};
