# build and test need only Go. kernels needs nvcc 12.0, and cuda and gpu-tests
# need a C compiler and the headers of CUDA 12 or 13. The toolkit is the one
# whose nvcc is on PATH, unless CUDA_HOME names another.
GO        ?= go
CUDA_HOME ?= $(or $(patsubst %/bin/nvcc,%,$(shell command -v nvcc)),/usr/local/cuda)
NVCC      ?= $(CUDA_HOME)/bin/nvcc

# No fused multiply-add: every operation rounds, as it does on the CPU.
NVCC_FLAGS := -ptx -std=c++17 -arch=compute_60 -fmad=false -Werror all-warnings

HEADERS := $(sort $(wildcard kernels/*.cuh))
PTX     := $(patsubst kernels/%.cu,kernels/ptx/%.ptx,$(wildcard kernels/*.cu))

# The stub libcuda serves the linker; the real driver is found at run time.
CUDA_ROOTS := $(CUDA_HOME) $(wildcard $(CUDA_HOME)/targets/*)
CUDA_ENV   := CGO_ENABLED=1 \
	CGO_CFLAGS="-O2 -Wno-deprecated-declarations -I$(CURDIR)/cudabackend/include $(CUDA_ROOTS:%=-I%/include) $(CGO_CFLAGS)" \
	CGO_LDFLAGS="$(addprefix -L,$(wildcard $(CUDA_ROOTS:%=%/lib*/stubs))) $(CGO_LDFLAGS)"

GPU_PACKAGES ?= $(sort $(patsubst %/,%,$(dir $(shell git grep -l 'devicetest\.' -- '*_test.go'))))

.PHONY: build test docs pictures dist web cuda kernels gpu-tests
.DELETE_ON_ERROR:

build:
	CGO_ENABLED=0 $(GO) build -o quantscope .

test:
	$(GO) test ./...

# docs/reference.md, docs/glossary.md and the scenario schema, from the program's tables.
docs:
	$(GO) test ./internal/reference -run Generated -update

pictures: build
	scripts/pictures.sh

dist:
	GO=$(GO) scripts/dist.sh

# The lab for a browser, in build/web. It needs npm.
web:
	GO=$(GO) web/build.sh

# The same program on gorgonia.org/cu. It starts only where there is a GPU.
cuda:
	$(CUDA_ENV) $(GO) build -tags cuda -o quantscope .

kernels: $(PTX)

kernels/ptx/%.ptx: kernels/%.cu $(HEADERS)
	$(NVCC) $(NVCC_FLAGS) -o $@.tmp $<
	{ echo "// sources sha256 $$(cat $< $(HEADERS) | sha256sum | cut -d' ' -f1)"; cat $@.tmp; } > $@
	rm $@.tmp

# Test binaries for scripts/gpu-check.sh, with both bindings.
gpu-tests:
	set -e; for package in $(GPU_PACKAGES); do \
		CGO_ENABLED=0 $(GO) test -c -ldflags='-s -w' -o build/purego/$$package.test ./$$package; \
		$(CUDA_ENV) $(GO) test -c -ldflags='-s -w' -tags cuda -o build/gorgonia/$$package.test ./$$package; \
	done
