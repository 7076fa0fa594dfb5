# Compiles and links. The Makefile at the top runs this in parallel, once the packages are there.
BUILD ?= build
CFLAGS ?= -O2 -g
KERNEL_CFLAGS ?= -O3
MODULE_LIBRARIES := zlib stb libzip libexif libpng libjpeg lapacke liblbfgs libtiff-4 maxflow matio libcrypto
MODULE_LIBRARIES += glib-2.0 fftw3 sndfile
PROGRAM_LIBRARIES := lua5.4 readline chafa
LIBRARIES := $(MODULE_LIBRARIES) $(PROGRAM_LIBRARIES) lua5.4-filesystem
# The package of Open MPI, if it is there. `make MPI=` builds without it.
MPI ?= $(shell pkg-config --exists ompi-c && echo ompi-c)

# Debian prefers another build of OpenBLAS, which is not safe inside OpenMP threads.
ARCH := $(shell $(CC) -print-multiarch)
BLAS_LIB ?= /usr/lib/$(ARCH)/openblas-openmp
BLAS_INCLUDE ?= /usr/include/$(ARCH)/openblas-openmp
LUA_SHARE ?= /usr/share/lua/5.4

INCLUDES := -Isrc -I$(BUILD) -isystem $(BLAS_INCLUDE) \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I $(LIBRARIES) $(MPI)))
SETS ?= portable $(if $(findstring x86_64,$(ARCH)),avx2 avx512)
FEATURES := $(if $(filter avx2,$(SETS)),-DDT_WITH_X86) $(if $(MPI),-DDT_WITH_MPI)
LANGUAGE := $(FEATURES) -std=c11 -D_DEFAULT_SOURCE -fopenmp -Wall -Wextra -Wpedantic -Wshadow $(INCLUDES)
SHARED := -fPIC -fvisibility=hidden
VECTORISE := $(if $(findstring clang,$(shell $(CC) --version)),,-fvect-cost-model=dynamic)
COMPILE = $(CC) $(LANGUAGE) -fno-math-errno -fno-trapping-math $(VECTORISE) \
	$(SHARED) $(CFLAGS) $(WERROR) -MMD -MP
LINK = $(CC) -fopenmp $(CFLAGS) $(LDFLAGS)
LDLIBS := -L$(BLAS_LIB) -Wl,--disable-new-dtags,-rpath,$(BLAS_LIB) -lopenblas \
	$(shell pkg-config --libs $(MODULE_LIBRARIES)) -llua5.4-filesystem -lcsv -lgif -llinear -lstdc++ -lm

FLAGS_avx2 := -mavx2 -mfma
FLAGS_avx512 := -mavx512f -mavx512dq -mavx512vl -mavx512bw -mfma
BYTES_f32 := 4
BYTES_f64 := 8
KERNELS_f32 := $(filter-out %/choose.c,$(wildcard src/kernels/*.c))
KERNELS_f64 := $(filter-out %/gradients.c,$(KERNELS_f32))

HOST := $(wildcard src/bind/*.c src/bind/*/*.c src/shell/*.c)
CORE := $(filter-out $(HOST) $(KERNELS_f32) src/python/%,$(wildcard src/*/*.c))
HOST_OBJECTS := $(HOST:%.c=$(BUILD)/%.o)
CORE_OBJECTS := $(CORE:%.c=$(BUILD)/%.o) $(BUILD)/src/field/min_cut.o

define kernel_rule
CORE_OBJECTS += $(KERNELS_$2:%.c=$(BUILD)/%.$1_$2.o)
$(BUILD)/%.$1_$2.o: %.c
	@mkdir -p $$(@D)
	$$(COMPILE) $(KERNEL_CFLAGS) -ffp-contract=fast $(FLAGS_$1) -DVARIANT=$1_$2 -DREAL_BYTES=$(BYTES_$2) -c $$< -o $$@
endef

.PHONY: program always language
program: $(BUILD)/dictum

$(foreach set,$(SETS),$(foreach type,f32 f64,$(eval $(call kernel_rule,$(set),$(type)))))

MODULE_OBJECTS := $(filter-out $(BUILD)/src/shell/%,$(HOST_OBJECTS)) $(CORE_OBJECTS)

$(BUILD)/dictum: $(HOST_OBJECTS) $(CORE_OBJECTS)
	$(LINK) $^ $(LDLIBS) $(shell pkg-config --libs $(PROGRAM_LIBRARIES) $(MPI)) -o $@

# For a stock Lua, which supplies its own functions. OpenMP's threads outlive lua_close, so the
# module is never unloaded.
$(BUILD)/dictum.so: $(MODULE_OBJECTS)
	$(LINK) -shared -Wl,-z,nodelete $^ $(LDLIBS) -o $@

# For Python. NumPy may have loaded another OpenBLAS of the same name, so this has a hidden one of its own,
# and LAPACKE with it.
HIDDEN_LIBRARIES := -llapacke -lopenblas
$(BUILD)/python/engine.so: $(BUILD)/src/python/engine.o $(MODULE_OBJECTS)
	@mkdir -p $(@D)
	$(LINK) -shared -s -Wl,-z,defs,-z,nodelete,-Bsymbolic,--exclude-libs,ALL,--gc-sections $^ -L$(BLAS_LIB) \
		-Wl,-Bstatic $(HIDDEN_LIBRARIES) -Wl,-Bdynamic -l:libgfortran.so.5 \
		$(filter-out $(HIDDEN_LIBRARIES) -Wl%,$(LDLIBS)) $(shell pkg-config --libs lua5.4) -o $@

$(BUILD)/python/lua.pyi: $(BUILD)/dictum
	@mkdir -p $(@D)
	$< -e 'io.write(require("dictum.python.pages").stubs())' > $@.new
	@mv $@.new $@

$(BUILD)/unit: $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/unit/*.c) src/shell/interrupt.c) $(MODULE_OBJECTS)
	$(LINK) -Wl,--wrap=malloc $^ $(LDLIBS) $(shell pkg-config --libs lua5.4) -lcmocka -o $@

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

$(BUILD)/%.o: %.cpp
	@mkdir -p $(@D)
	$(CXX) -Wall -Wextra $(INCLUDES) $(SHARED) $(CFLAGS) $(WERROR) -MMD -MP -c $< -o $@

EMBEDDED := $(sort $(shell find lua -name '*.lua' -o -name '*.png')) \
	$(LUA_SHARE)/argparse.lua $(LUA_SHARE)/dkjson.lua

$(BUILD)/src/bind/embedded.o: $(BUILD)/embedded_files.h $(EMBEDDED)

# Objects are compiled again when the compiler or an optional part changes. The version tells the
# compiler, since cc and gcc are two names for one.
CHOICES := $(shell $(CC) -dumpversion) $(FEATURES)
$(HOST_OBJECTS) $(CORE_OBJECTS): $(BUILD)/features
$(BUILD)/features: always
	@mkdir -p $(@D)
	@echo '$(CHOICES)' | cmp -s - $@ || echo '$(CHOICES)' > $@

$(BUILD)/embedded_files.h: always
	@mkdir -p $(@D)
	@number=0; for path in $(EMBEDDED); do \
		name=$${path#$(LUA_SHARE)/}; number=$$((number + 1)); \
		echo "FILE_AT($$number, \"$${name#lua/}\", \"$$path\")"; \
	done > $@.new
	@cmp -s $@.new $@ && rm $@.new || mv $@.new $@

# The flags that clang-tidy needs.
language:
	@echo $(LANGUAGE) -DVARIANT=portable_f32 -DREAL_BYTES=4

-include $(HOST_OBJECTS:.o=.d) $(CORE_OBJECTS:.o=.d) $(wildcard $(BUILD)/tests/*/*.d $(BUILD)/src/python/*.d)
