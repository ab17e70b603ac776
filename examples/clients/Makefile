NVCC ?= nvcc
NVCCFLAGS ?= -arch=sm_80
OBJECTS := fill.o apply.o multiply.o main.o

app: $(OBJECTS)
	$(NVCC) $(NVCCFLAGS) $^ -o $@

apply.o multiply.o: RDC := -rdc=true

%.o: src/%.cu
	$(LAUNCHER) $(NVCC) $(NVCCFLAGS) $(RDC) -MMD -MF $*.d -c $< -o $@

%.o: src/%.cpp
	$(CXX) -I"$(CUDA_HOME)/include" -MMD -c $< -o $@

-include $(OBJECTS:.o=.d)
