// All that the standard library asks of a device, beyond LLVM's instructions, its atomics and these of its intrinsics:
// fma, fmuladd, sqrt, fabs, copysign, floor, ceil, trunc, rint, roundeven, minnum, maxnum, and the integer ones.
// An argument called `operation`, `flags`, `scope` or `which` must be a constant once everything is inlined.
#pragma once

#define __TBC_PURE __attribute__((const))

extern "C" {

// Known before code is generated, so the branch not taken costs nothing and may use another device's intrinsics.
__TBC_PURE bool __tbc_on_gpu();
__TBC_PURE unsigned __tbc_gpu_generation(); // 75 for sm_75; 0 on the CPU.
__TBC_PURE bool __tbc_precise_functions();  // Whether unqualified maths functions mean `precise::`.
__TBC_PURE bool __tbc_round_texture_writes();

__TBC_PURE unsigned __tbc_builtin(unsigned which); // A tbc_builtin.
__TBC_PURE unsigned long __tbc_context();          // The address of the tbc_kernel_context.

// The first word of a texture or sampler record: its layout or its state. A constant where the variant knows it.
__TBC_PURE unsigned __tbc_record_state(const __attribute__((opencl_global_host)) void *record);

// If a call survives optimisation, the function is refused: "FEATURE is not supported".
void __tbc_unsupported(const char *feature);

// The address of the tbc_log_buffer, or 0. A function that calls this has the trait `logs`.
__TBC_PURE unsigned long __tbc_log_buffer();

// Known before code is generated. The next three are called only where it is true.
__TBC_PURE bool __tbc_in_fragment();
bool __tbc_is_helper();
void __tbc_discard();
float __tbc_derivative(float value, unsigned which); // The change to the next pixel in x (0) or y (1).

// For the rasteriser: calls the vertex or fragment function that it is joined with, and trades TBC_STAGE_WORDS words
// with it. While a thread is a helper, its stores to device memory are dropped.
void __tbc_call_stage();
void __tbc_stage_put(unsigned word, unsigned value);
unsigned __tbc_stage_get(unsigned word);
void __tbc_set_helper(bool is_helper);

// Shows the checker a texel that is read or written by its coordinates. Anywhere else it is dropped.
void __tbc_note_texel(const __attribute__((opencl_global_host)) void *record, bool inside, bool writes, unsigned x,
                      unsigned y, unsigned z, unsigned level);

// `flags` are the bits of mem_flags: device 1, threadgroup 2, texture 4. `scope` is a thread_scope: thread 0,
// SIMD-group 1, threadgroup 2, device 3.
void __tbc_barrier(unsigned flags);
void __tbc_simd_barrier(unsigned flags);
void __tbc_fence(unsigned flags, unsigned scope);

// True, but opaque. It keeps the code before a loop's exit inside the loop, where its lanes belong.
bool __tbc_converge();

// These act on the active lanes. A shuffle reads lane `lane % 32`; an inactive one gives an unspecified value.
unsigned __tbc_simd_ballot(bool vote);
unsigned __tbc_simd_shuffle(unsigned value, unsigned lane);
unsigned __tbc_simd_reduce_int(unsigned value, unsigned operation); // A tbc_simd_operation.
float __tbc_simd_reduce_float(float value, unsigned operation);
unsigned __tbc_simd_scan_int(unsigned value, unsigned operation, bool inclusive); // SUM or PRODUCT.
float __tbc_simd_scan_float(float value, unsigned operation, bool inclusive);

// CPU only: this lane's element `which`, 0 or 1, of a * b + c, for 8x8 matrices in the layout of simdgroup_matrix.
float __tbc_simd_matrix_product(float a0, float a1, float b0, float b1, float c, unsigned which);

// Within 2 ulp, and right for zeros, infinities and NaN. Subnormals may count as zero.
__TBC_PURE float __tbc_fast_rsqrt(float x);

// GPU only: its approximate instructions.
__TBC_PURE float __tbc_gpu_exp2(float x);
__TBC_PURE float __tbc_gpu_log2(float x);
__TBC_PURE float __tbc_gpu_sin(float x);
__TBC_PURE float __tbc_gpu_cos(float x);

// GPU only: a lookup through one of tbc_texture_record.hardware.
typedef float __tbc_floats4 __attribute__((ext_vector_type(4)));
__TBC_PURE __tbc_floats4 __tbc_gpu_sample(unsigned long hardware, float x, float y);

// GPU only: 8x8 matrices, for all 32 lanes together. A word holds a lane's two 2-byte elements. `multiply` gives
// a * transpose(b) + c for a tbc_tensor_kind; only TF32 uses the second word of `a` and `b`. `load` gives the word at
// `own`. In the hardware's lanes 0 to 7, `row` is the start of that row; it is fastest if those are multiples of 16.
typedef float __tbc_floats2 __attribute__((ext_vector_type(2)));
__TBC_PURE __tbc_floats2 __tbc_tensor_multiply(unsigned kind, unsigned a0, unsigned a1, unsigned b0, unsigned b1,
                                               float c0, float c1);
__TBC_PURE unsigned __tbc_tensor_transpose(unsigned pair);
__attribute__((pure)) unsigned __tbc_tensor_load(const __attribute__((opencl_local)) void *own,
                                                 const __attribute__((opencl_local)) void *row);
}
