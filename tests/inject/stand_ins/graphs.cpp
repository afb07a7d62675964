// The stand-in driver's graphs: rows of kernels that each take one argument.

#include "calls.hpp"
#include "modules.hpp"

struct CUgraphNode_st {
  CUDA_KERNEL_NODE_PARAMS parameters;
  std::uint64_t argument;
};
struct CUgraph_st {
  std::vector<CUgraphNode_st> nodes;
};
struct CUgraphExec_st : CUgraph_st {};

extern "C" {

CUresult cuGraphCreate(CUgraph* graph, unsigned /*flags*/) {
  *graph = new CUgraph_st;
  return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph graph) {
  delete graph;
  return CUDA_SUCCESS;
}

void stand_in_add_node(CUgraph graph, CUfunction function, std::uint64_t argument) {
  graph->nodes.push_back({{function, 1, 1, 1, 32, 1, 1}, argument});
}

CUresult cuGraphClone(CUgraph* copy, CUgraph graph) {
  *copy = new CUgraph_st(*graph);
  return CUDA_SUCCESS;
}

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode* nodes, std::size_t* count) {
  *count = graph->nodes.size();
  for (std::size_t i = 0; nodes != nullptr && i < *count; ++i) nodes[i] = &graph->nodes[i];
  return CUDA_SUCCESS;
}

CUresult cuGraphNodeGetType(CUgraphNode /*node*/, CUgraphNodeType* type) {
  *type = CU_GRAPH_NODE_TYPE_KERNEL;
  return CUDA_SUCCESS;
}

CUresult cuGraphKernelNodeGetParams(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS* parameters) {
  *parameters = node->parameters;
  return CUDA_SUCCESS;
}

CUresult cuGraphKernelNodeSetParams(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS* parameters) {
  node->parameters = *parameters;
  return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph,
                                     unsigned long long flags) {
  DRIVER_CALL(cuGraphInstantiateWithFlags, executable, graph, flags);
  *executable = new CUgraphExec_st{*graph};
  return CUDA_SUCCESS;
}

CUresult cuGraphExecGetFlags(CUgraphExec /*executable*/, cuuint64_t* flags) {
  *flags = 0;
  return CUDA_SUCCESS;
}

CUresult cuGraphExecUpdate(CUgraphExec executable, CUgraph graph,
                           CUgraphExecUpdateResultInfo* result) {
  DRIVER_CALL(cuGraphExecUpdate_v2, executable, graph, result);
  executable->nodes = graph->nodes;
  return CUDA_SUCCESS;
}

CUresult cuGraphExecDestroy(CUgraphExec executable) {
  DRIVER_CALL(cuGraphExecDestroy, executable);
  delete executable;
  return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  DRIVER_CALL(cuGraphLaunch, executable, stream);
  for (CUgraphNode_st& node : parameters.hGraph->nodes) {
    void* argument = &node.argument;
    stand_in::run_kernel(node.parameters.func, {.graph = 2}, stream, call.correlation(), &argument);
  }
  return CUDA_SUCCESS;
}
}
