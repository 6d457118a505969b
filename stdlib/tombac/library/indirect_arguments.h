// What a kernel writes for a later dispatch or draw to read.
#pragma once

#include "../core.h"

struct MTLDispatchThreadgroupsIndirectArguments {
    uint threadgroupsPerGrid[3];
};

struct MTLStageInRegionIndirectArguments {
    uint stageInOrigin[3], stageInSize[3];
};

struct MTLDrawPrimitivesIndirectArguments {
    uint vertexCount, instanceCount, vertexStart, baseInstance;
};

struct MTLDrawIndexedPrimitivesIndirectArguments {
    uint indexCount, instanceCount, indexStart;
    int baseVertex;
    uint baseInstance;
};

struct MTLDrawPatchIndirectArguments {
    uint patchCount, instanceCount, patchStart, baseInstance;
};

struct MTLQuadTessellationFactorsHalf {
    half edgeTessellationFactor[4], insideTessellationFactor[2];
};

struct MTLTriangleTessellationFactorsHalf {
    half edgeTessellationFactor[3], insideTessellationFactor;
};
