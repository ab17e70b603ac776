// Each build of twin.cu must launch its own kernel, on its own variables.
#include "check.h"

void first(int *out), second(int *out);

int main() {
  int *out = shared_zeros<int>(3);
  first(out);
  second(out + 1);
  first(out + 2);
  EXPECT(finished());
  EXPECT(out[0] == 11);
  EXPECT(out[1] == 12);
  EXPECT(out[2] == 21);
}
