// Levenshtein distance, one diagonal at a time.
#include "numerics/common.h"

__global__ void diagonal(const char *a, const char *b, int *table, int rows, int columns, int sum) {
  int row = thread_index(), column = sum - row;
  if (row >= rows || column < 0 || column >= columns) return;
  int *cell = table + row * columns + column;
  if (row == 0 || column == 0) *cell = sum;
  else *cell = min(min(cell[-1], cell[-columns]) + 1, cell[-columns - 1] + (a[row - 1] != b[column - 1]));
}

int edit_distance(const std::string &first, const std::string &second) {
  Buffer<char> a(std::vector<char>(first.begin(), first.end())), b(std::vector<char>(second.begin(), second.end()));
  int rows = a.size() + 1, columns = b.size() + 1;
  Buffer<int> table(rows * columns);
  for (int sum = 0; sum < rows + columns - 1; sum++)
    diagonal<<<blocks(rows), THREADS>>>(a.data(), b.data(), table.data(), rows, columns, sum);
  return table.download().back();
}
