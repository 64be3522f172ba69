/* OBJ, STL, PLY and glTF, through Assimp. */
#include "files/scene.h"

#ifdef ABUT_HAVE_ASSIMP

#include "files/text.h"

#include <assimp/cimport.h>
#include <assimp/postprocess.h>
#include <assimp/scene.h>
#include <errno.h>
#include <sys/stat.h>

static bool append_mesh(const struct aiMesh *mesh, Buffer *points, Buffer *triangles) {
    uint32_t first = (uint32_t)(points->size / sizeof(double[3]));
    for (unsigned i = 0; i < mesh->mNumVertices; i++) {
        double point[3] = {mesh->mVertices[i].x, mesh->mVertices[i].y, mesh->mVertices[i].z};
        if (!buffer_append(points, point, sizeof point)) return false;
    }
    for (unsigned i = 0; i < mesh->mNumFaces; i++) {
        if (mesh->mFaces[i].mNumIndices != 3) continue; /* a point or a line */
        const unsigned *corners = mesh->mFaces[i].mIndices;
        uint32_t triangle[3] = {first + corners[0], first + corners[1], first + corners[2]};
        if (!buffer_append(triangles, triangle, sizeof triangle)) return false;
    }
    return true;
}

static bool has_mesh_suffix(const char *path) {
    static const char *const suffixes[] = {".obj", ".stl", ".ply", ".gltf", ".glb"};
    for (size_t i = 0; i < sizeof suffixes / sizeof *suffixes; i++)
        if (has_suffix(path, suffixes[i])) return true;
    return false;
}

bool mesh_file_read(const char *path, Buffer *points, Buffer *triangles, Problem *problem) {
    if (!has_mesh_suffix(path))
        return REFUSE(problem, "a mesh file's name ends in .obj, .stl, .ply, .gltf or .glb");
    struct stat status;
    if (stat(path, &status) != 0) return REFUSE(problem, "%s", strerror(errno));
    const struct aiScene *scene =
        aiImportFile(path, aiProcess_ValidateDataStructure | aiProcess_Triangulate |
                               aiProcess_PreTransformVertices);
    if (!scene) return REFUSE(problem, "%s", aiGetErrorString());
    bool whole = true;
    for (unsigned i = 0; whole && i < scene->mNumMeshes; i++)
        whole = append_mesh(scene->mMeshes[i], points, triangles);
    aiReleaseImport(scene);
    if (!whole) return OUT_OF_MEMORY(problem);
    return triangles->size > 0 || REFUSE(problem, "it holds no triangles");
}

#else

bool mesh_file_read(const char *path, Buffer *points, Buffer *triangles, Problem *problem) {
    (void)path, (void)points, (void)triangles;
    return REFUSE(problem, "this abut was built without Assimp (libassimp-dev); install it and "
                           "build again, or list the mesh's points and triangles in the scene");
}

#endif
