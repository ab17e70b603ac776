// A stand-in for the CUDA runtime that needs no GPU. It runs no kernel: it writes down what a program
// registers and launches. The log and a copy of each fatbin go to the directory $RECORDER_DIR.
#include <cxxabi.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

namespace {

struct Dim3 { unsigned x, y, z; };
struct Configuration { Dim3 grid, block; size_t shared; void *stream; };
struct FatbinWrapper { uint32_t magic, version; const char *data; };
struct FatbinHeader { uint32_t magic; uint16_t version, header_size; uint64_t size; };
struct Symbol { const void *host_address; long module; const char *name; };

// Plain data only: programs register before main, when constructors here may not have run.
constexpr int CAPACITY = 1024;
void *handles[CAPACITY];
Symbol symbols[CAPACITY];
int module_count, symbol_count;
Configuration pushed;

void require(bool holds, const char *complaint) {
  if (holds) return;
  fprintf(stderr, "recording runtime: %s\n", complaint);
  abort();
}

FILE *open_record(const char *name) {
  char path[4096];
  require(getenv("RECORDER_DIR"), "RECORDER_DIR is not set");
  snprintf(path, sizeof path, "%s/%s", getenv("RECORDER_DIR"), name);
  FILE *file = fopen(path, "a");
  require(file, "cannot write to RECORDER_DIR");
  return file;
}

void record(const char *format, ...) {
  static FILE *log = open_record("log");
  va_list values;
  va_start(values, format);
  vfprintf(log, format, values);
  va_end(values);
  fflush(log);
}

long module_of(void **handle) {
  require(handle >= handles && handle < handles + module_count && *handle, "not a registered fatbin");
  return handle - handles;
}

// The name as the source has it, without what either front end adds to make internal names unique.
const char *source_name(const char *device_name) {
  char *name = strdup(device_name);
  int id_length, id_start;
  if (sscanf(name, "__nv_static_%d_%n", &id_length, &id_start) == 1) name += id_start + id_length + 1;
  static const char *const suffixes[] = {"__intern__", "__static__", "__anon__", "."};
  for (const char *suffix : suffixes)
    if (char *found = strstr(name, suffix)) *found = 0;
  char *demangled = strncmp(name, "_Z", 2) ? nullptr : abi::__cxa_demangle(name, nullptr, nullptr, nullptr);
  if (!demangled) return name;
  return strncmp(demangled, "_INTERNAL", 9) ? demangled : strstr(demangled, "::") + 2;
}

const Symbol &add_symbol(void **handle, const void *host_address, const char *device_name) {
  require(symbol_count < CAPACITY, "too many symbols");
  return symbols[symbol_count++] = {host_address, module_of(handle), source_name(device_name)};
}

const Symbol &symbol_at(const void *host_address) {
  int index = 0;
  while (index < symbol_count && symbols[index].host_address != host_address) ++index;
  require(index < symbol_count, "use of a kernel or variable that was never registered");
  return symbols[index];
}

int nesting(char c) { return (c == '(' || c == '<') - (c == ')' || c == '>'); }

// Only the name tells the parameters' types, so an extern "C" kernel shows no arguments.
void record_arguments(const char *name, void **arguments) {
  const char *end = name + strlen(name) - 1, *type = end;
  if (*end != ')') return;
  for (int depth = -1; depth != 0;) depth += nesting(*--type);
  for (++type; type < end; type += 2, ++arguments) {
    const char *start = type;
    for (int depth = 0; type < end && (depth != 0 || *type != ',');) depth += nesting(*type++);
    auto is = [&](const char *text) { return strlen(text) == size_t(type - start) && !strncmp(start, text, type - start); };
    if (is("int")) record(" %d", *static_cast<int *>(*arguments));
    else if (is("float")) record(" %g", *static_cast<float *>(*arguments));
    else if (is("double")) record(" %g", *static_cast<double *>(*arguments));
    else if (type[-1] == '*') record(" %#zx", *static_cast<size_t *>(*arguments));
    else record(" _");
  }
}

int launch(const void *stub, Dim3 grid, Dim3 block, void **arguments, size_t shared, const char *stream) {
  const Symbol &kernel = symbol_at(stub);
  record("launch %ld %s <<<%ux%ux%u, %ux%ux%u, %zu%s>>>", kernel.module, kernel.name, grid.x, grid.y, grid.z,
         block.x, block.y, block.z, shared, stream);
  record_arguments(kernel.name, arguments);
  record("\n");
  return 0;
}

}  // namespace

extern "C" {

void **__cudaRegisterFatBinary(FatbinWrapper *wrapper) {
  require(module_count < CAPACITY, "too many fatbins");
  require(wrapper->magic == 0x466243b1, "not a fatbin wrapper");
  require(reinterpret_cast<size_t>(wrapper->data) % 8 == 0, "misaligned fatbin");
  auto header = reinterpret_cast<const FatbinHeader *>(wrapper->data);
  require(header->magic == 0xba55ed50, "not a fatbin");
  char name[32];
  snprintf(name, sizeof name, "%d.fatbin", module_count);
  FILE *copy = open_record(name);
  fwrite(header, 1, header->header_size + header->size, copy);
  fclose(copy);
  record("fatbin %d\n", module_count);
  handles[module_count] = wrapper;
  return &handles[module_count++];
}

void __cudaRegisterFatBinaryEnd(void **handle) { record("complete %ld\n", module_of(handle)); }

void __cudaUnregisterFatBinary(void **handle) {
  record("unregister %ld\n", module_of(handle));
  *handle = nullptr;
}

void __cudaRegisterFunction(void **handle, const void *stub, char *, const char *device_name) {
  const Symbol &kernel = add_symbol(handle, stub, device_name);
  record("kernel %ld %s\t%s\n", kernel.module, kernel.name, device_name);
}

void __cudaRegisterVar(void **handle, void *shadow, char *, const char *device_name, int, size_t size, int constant) {
  const Symbol &variable = add_symbol(handle, shadow, device_name);
  record("variable %ld %s, %zu bytes%s\t%s\n", variable.module, variable.name, size, constant ? ", constant" : "",
         device_name);
}

void __cudaRegisterManagedVar(void **handle, void **pointer, char *, const char *device_name, int, size_t size) {
  *pointer = calloc(1, size);
  const Symbol &variable = add_symbol(handle, *pointer, device_name);
  record("variable %ld %s, %zu bytes, managed\t%s\n", variable.module, variable.name, size, device_name);
}

char __cudaInitModule(void **) { return 1; }

unsigned __cudaPushCallConfiguration(Dim3 grid, Dim3 block, size_t shared, void *stream) {
  pushed = {grid, block, shared, stream};
  return 0;
}

int __cudaPopCallConfiguration(Dim3 *grid, Dim3 *block, size_t *shared, void **stream) {
  *grid = pushed.grid, *block = pushed.block, *shared = pushed.shared, *stream = pushed.stream;
  return 0;
}

int cudaLaunchKernel(const void *stub, Dim3 grid, Dim3 block, void **arguments, size_t shared, void *) {
  return launch(stub, grid, block, arguments, shared, "");
}

int cudaLaunchKernel_ptsz(const void *stub, Dim3 grid, Dim3 block, void **arguments, size_t shared, void *) {
  return launch(stub, grid, block, arguments, shared, ", per thread");
}

// CUDA 13 launches through a handle. Here the handle is the stub's address.
int __cudaGetKernel(const void **handle, const void *stub) {
  *handle = stub;
  return 0;
}
decltype(cudaLaunchKernel) __cudaLaunchKernel __attribute__((alias("cudaLaunchKernel")));
decltype(cudaLaunchKernel) __cudaLaunchKernel_ptsz __attribute__((alias("cudaLaunchKernel_ptsz")));

int cudaMemcpyToSymbol(const void *shadow, const void *, size_t size, size_t, int) {
  const Symbol &variable = symbol_at(shadow);
  record("copy %ld %s, %zu bytes\n", variable.module, variable.name, size);
  return 0;
}
decltype(cudaMemcpyToSymbol) cudaMemcpyToSymbol_ptds __attribute__((alias("cudaMemcpyToSymbol")));

int cudaDeviceSynchronize() { return 0; }
int cudaGetLastError() { return 0; }

}  // extern "C"
