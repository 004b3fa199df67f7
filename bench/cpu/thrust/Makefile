# Builds OUT/thrust-omp and OUT/thrust-tbb from every .cpp file here:
#
#   make -C bench/cpu/thrust OUT=DIR CCCL_HOME=DIR TBB_HOME=DIR [ARCH=native]
#
# CCCL_HOME is where `pip install --no-deps --target DIR cuda-cccl==1.2.1` put CCCL 3.6, and TBB_HOME is a prefix
# with oneTBB, such as conda-forge's `tbb-devel`.

OUT ?= ../../../target/release
ARCH ?= native
TBB_HOME ?= /usr
objects := ../../../target/peers/cpu-$(ARCH)
names := $(basename $(wildcard *.cpp))
CXXFLAGS := -std=c++23 -O3 -march=$(ARCH) -DNDEBUG -isystem $(CCCL_HOME)/cuda/cccl/headers/include

all: $(OUT)/thrust-omp $(OUT)/thrust-tbb

$(OUT)/thrust-omp: $(names:%=$(objects)/%.omp.o)
	$(CXX) -s -fopenmp $^ -o $@

# TBB's libraries go beside the program, so that the folder can be taken to another machine.
$(OUT)/thrust-tbb: $(names:%=$(objects)/%.tbb.o)
	mkdir -p $@.libs
	$(foreach library,$(wildcard $(addprefix $(TBB_HOME)/lib/,libtbb.so.12 libstdc++.so.6)),strip $(library) -o $@.libs/$(notdir $(library));)
	$(CXX) -s $^ -L$(TBB_HOME)/lib -ltbb -Wl,-rpath,'$$ORIGIN/thrust-tbb.libs',--disable-new-dtags -o $@

$(objects)/%.omp.o: %.cpp harness.h ../../peers/draw.h | $(objects)
	$(CXX) $(CXXFLAGS) -fopenmp -DTHRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_OMP -c $< -o $@

$(objects)/%.tbb.o: %.cpp harness.h ../../peers/draw.h | $(objects)
	$(CXX) $(CXXFLAGS) -I$(TBB_HOME)/include -DTHRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_TBB -c $< -o $@

$(objects):
	mkdir -p $@ $(OUT)
