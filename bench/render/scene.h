// A scene of the group `render`, as both Tombac and llvmpipe draw it.
#ifndef BENCH_RENDER_SCENE_H
#define BENCH_RENDER_SCENE_H

#include "harness/bench.h"

typedef enum scene_kind { SCENE_FILTER, SCENE_TRIANGLES, SCENE_POINTS, SCENE_REGIONS } scene_kind;

typedef struct scene_vertex {
    float position[3];
    uint8_t color[4];
} scene_vertex;

typedef struct scene {
    const char *name;
    scene_kind kind;
    uint32_t width, height, vertex_count, busy_percent;
    void *data; // The filter's RGBA8 source, or the vertices.
} scene;

typedef struct llvmpipe llvmpipe;

llvmpipe *llvmpipe_open(const scene *s); // NULL, after a note, where it is absent.
double llvmpipe_draw(void *peer, size_t repeats);
void llvmpipe_read(const llvmpipe *peer, uint32_t rows, void *rgba);
void llvmpipe_close(llvmpipe *peer);

#endif
