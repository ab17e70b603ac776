#define FACTOR 2.f
