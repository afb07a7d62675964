// c = a b^T in halves, as a persistent, warp-specialised Hopper kernel on CUTLASS's pipeline. One
// elected lane loads tiles, and two warpgroups multiply them. It has a scope at each step and wait.

#include <cutlass/arch/reg_reconfig.h>

#include <cute/tensor.hpp>
#include <cutlass/pipeline/pipeline.hpp>

#include "accelscope/recorder.hpp"

namespace bench {
using namespace cute;
using Half = cutlass::half_t;

constexpr int kStages = 4;
using Rows = Int<128>;
using Columns = Int<256>;
using Depth = Int<64>;
using Swizzled = GMMA::Layout_K_SW128_Atom<Half>;
using StagesOfA = decltype(tile_to_shape(Swizzled{}, Shape<Rows, Depth, Int<kStages>>{}));
using StagesOfB = decltype(tile_to_shape(Swizzled{}, Shape<Columns, Depth, Int<kStages>>{}));
using Mma = decltype(make_tiled_mma(SM90_64x256x16_F32F16F16_SS<GMMA::Major::K, GMMA::Major::K>{},
                                    Layout<Shape<_2, _1, _1>>{}));
using Pipeline = cutlass::PipelineTmaAsync<kStages>;

struct Shared {
  alignas(1024) ArrayEngine<Half, cosize_v<StagesOfA>> a;
  alignas(1024) ArrayEngine<Half, cosize_v<StagesOfB>> b;
  Pipeline::SharedStorage barriers;
};

struct Problem {
  int m, n, k;
  Half* c;

  __device__ int tiles() const { return m / Rows{} * (n / Columns{}); }
  __device__ int row_of(int tile) const { return tile % (m / Rows{}); }
  __device__ int column_of(int tile) const { return tile / (m / Rows{}); }
};

template <class LoadA, class LoadB>
__device__ __forceinline__ void produce(accelscope::Recorder& recorder, Problem problem,
                                        const LoadA& load_a, const LoadB& load_b, Shared& shared,
                                        Pipeline& pipeline) {
  recorder.role<"producer">();
  auto state = cutlass::make_producer_start_state<Pipeline>();
  for (int tile = blockIdx.x; tile < problem.tiles(); tile += gridDim.x) {
    auto whole = recorder.scope<"load a tile">();
    if (!elect_one_sync()) continue;
    const auto a = local_tile(load_a.get_tma_tensor(make_shape(problem.m, problem.k)),
                              Shape<Rows, Depth>{}, make_coord(problem.row_of(tile), _));
    const auto b = local_tile(load_b.get_tma_tensor(make_shape(problem.n, problem.k)),
                              Shape<Columns, Depth>{}, make_coord(problem.column_of(tile), _));
    auto [from_a, to_a] = tma_partition(
        load_a, group_modes<0, 2>(make_tensor(make_smem_ptr(shared.a.begin()), StagesOfA{})),
        group_modes<0, 2>(a));
    auto [from_b, to_b] = tma_partition(
        load_b, group_modes<0, 2>(make_tensor(make_smem_ptr(shared.b.begin()), StagesOfB{})),
        group_modes<0, 2>(b));
#pragma unroll 1
    for (int step = 0; step < problem.k / Depth{}; ++step, ++state) {
      auto load = recorder.scope<"load">();
      {
        auto wait = recorder.scope<"wait for a free stage">();
        pipeline.producer_acquire(state);
      }
      auto& arrived = *pipeline.producer_get_barrier(state);
      copy(load_a.with(arrived), from_a(_, step), to_a(_, state.index()));
      copy(load_b.with(arrived), from_b(_, step), to_b(_, state.index()));
    }
  }
}

__device__ __forceinline__ void consume(accelscope::Recorder& recorder, Problem problem,
                                        Shared& shared, Pipeline& pipeline) {
  recorder.role<"consumer">();
  Mma mma;
  const auto mine = mma.get_slice(threadIdx.x - 128);
  const auto group = mma.get_slice((cutlass::canonical_warp_group_idx() - 1) * 128);
  const auto a = group.make_fragment_A(
      group.partition_A(make_tensor(make_smem_ptr(shared.a.begin()), StagesOfA{})));
  const auto b = group.make_fragment_B(
      group.partition_B(make_tensor(make_smem_ptr(shared.b.begin()), StagesOfB{})));
  auto sums = partition_fragment_C(mma, Shape<Rows, Columns>{});
  Pipeline::PipelineState state;
  Pipeline::PipelineState released;
  for (int tile = blockIdx.x; tile < problem.tiles(); tile += gridDim.x) {
    clear(sums);
#pragma unroll 1
    for (int step = 0; step < problem.k / Depth{}; ++step, ++state) {
      auto multiply = recorder.scope<"multiply">();
      {
        auto wait = recorder.scope<"wait for data">();
        pipeline.consumer_wait(state);
      }
      warpgroup_fence_operand(sums);
      warpgroup_arrive();
      gemm(mma, a(_, _, _, state.index()), b(_, _, _, state.index()), sums);
      warpgroup_commit_batch();
      warpgroup_wait<1>();
      warpgroup_fence_operand(sums);
      if (step == 0) continue;
      pipeline.consumer_release(released);
      ++released;
    }
    warpgroup_wait<0>();
    warpgroup_fence_operand(sums);
    pipeline.consumer_release(released);
    ++released;

    auto store = recorder.scope<"store">();
    const auto all = make_tensor(make_gmem_ptr(problem.c), make_shape(problem.m, problem.n),
                                 make_stride(problem.n, _1{}));
    auto out = mine.partition_C(local_tile(
        all, Shape<Rows, Columns>{}, make_coord(problem.row_of(tile), problem.column_of(tile))));
#pragma unroll
    for (int i = 0; i < size(sums); i += 2)
      reinterpret_cast<half2&>(out(i)) = __floats2half2_rn(sums(i), sums(i + 1));
  }
}

template <class LoadA, class LoadB>
__global__ void __launch_bounds__(384, 1)
    specialised_multiply(Problem problem, __grid_constant__ const LoadA load_a,
                         __grid_constant__ const LoadB load_b, accelscope::Timeline timeline) {
  extern __shared__ __align__(1024) char memory[];
  auto& shared = *reinterpret_cast<Shared*>(memory);
  const bool produces = cutlass::canonical_warp_group_idx() == 0;
  Pipeline::Params params;
  params.role = produces ? Pipeline::ThreadCategory::Producer : Pipeline::ThreadCategory::Consumer;
  params.is_leader = produces;
  params.num_consumers = 256;
  params.transaction_bytes = (Rows{} + Columns{}) * Depth{} * sizeof(Half);
  Pipeline pipeline(shared.barriers, params, Shape<_1, _1, _1>{});
  accelscope::Recorder recorder(timeline);
  __syncthreads();
  if (produces) {
    cutlass::arch::warpgroup_reg_dealloc<40>();
    if (cutlass::canonical_warp_idx_sync() == 0)
      produce(recorder, problem, load_a, load_b, shared, pipeline);
  } else {
    cutlass::arch::warpgroup_reg_alloc<232>();
    consume(recorder, problem, shared, pipeline);
  }
}

}  // namespace bench

extern "C" int multiply(const bench::Half* a, const bench::Half* b, bench::Half* c, int m, int n,
                        int k, int blocks, unsigned long long handle, cudaStream_t stream) {
  using namespace bench;
  const auto by_rows = [k](const Half* data, int rows) {
    return make_tensor(make_gmem_ptr(data), make_shape(rows, k), make_stride(k, _1{}));
  };
  const auto load_a =
      make_tma_atom(SM90_TMA_LOAD{}, by_rows(a, m), StagesOfA{}(_, _, 0), Shape<Rows, Depth>{});
  const auto load_b =
      make_tma_atom(SM90_TMA_LOAD{}, by_rows(b, n), StagesOfB{}(_, _, 0), Shape<Columns, Depth>{});
  auto* kernel =
      specialised_multiply<remove_cvref_t<decltype(load_a)>, remove_cvref_t<decltype(load_b)>>;
  cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, sizeof(Shared));
  kernel<<<blocks, 384, sizeof(Shared), stream>>>({m, n, k, c}, load_a, load_b, {handle});
  return cudaGetLastError();
}
