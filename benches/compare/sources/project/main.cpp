double european_call(double spot, double strike, double volatility, int paths);

int main() { return european_call(100, 105, 0.2, 1 << 20) > 0 ? 0 : 1; }
