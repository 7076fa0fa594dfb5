# `make` builds build/dictum and installs nothing. `make help` lists the other tasks.
PYTHON ?= /usr/bin/python3
DATA ?= ../shared/data
JOBS ?= $(shell nproc)
BUILD ?= build
PREFIX ?= /usr/local
TOOLS := build/tools
VERSION := $(shell sed -n 's/^dictum.version = "\(.*\)"/\1/p' lua/dictum/library.lua)
export DICTUM_DATA := $(abspath $(DATA))
export PYTHONPATH := $(abspath tests/tools)

BUILD_PACKAGES := build-essential pkg-config liblua5.4-dev libreadline-dev lua-argparse lua-dkjson \
	lua-filesystem-dev libopenblas-openmp-dev liblapacke-dev libstb-dev libexif-dev libpng-dev \
	libzip-dev libcsv-dev liblbfgs-dev libtiff-dev libmaxflow-dev libmatio-dev liblinear-dev \
	libchafa-dev libglib2.0-dev zlib1g-dev libssl-dev libjpeg-dev libgif-dev libfftw3-dev \
	libsndfile1-dev
# For plots, video files and many machines. All else works without them.
OPTIONAL_PACKAGES := gnuplot-nox ffmpeg libopenmpi-dev openmpi-bin
WHEEL_PACKAGES := python3-pip python3-setuptools python3-wheel
TEST_PACKAGES := $(WHEEL_PACKAGES) time procps lua5.4 luarocks libcmocka-dev lua-busted libvlfeat-dev python3-pytest python3-pexpect \
	python3-numpy python3-scipy python3-sklearn python3-skimage python3-pil python3-tifffile poppler-utils
CHECK_PACKAGES := clang clang-format clang-tidy libomp-dev lua-check black shellcheck libdnnl-dev

C_FILES = $(shell find src tests -name '*.[ch]' -o -name '*.cpp')
COMPILE = $(MAKE) --no-print-directory -s -j$(JOBS) -f src/build.mk BUILD=$(BUILD)
SANITIZE := CFLAGS='-O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all' KERNEL_CFLAGS=-O2
PYTHON_STYLE := --quiet --line-length 100

# Shell code that prints those of the Debian packages $1 that are not installed.
absent = for package in $1; do dpkg-query -W -f '$${Status}\n' $$package 2>/dev/null \
	| grep -q 'ok installed' || printf '%s ' $$package; done

define require
@command -v dpkg-query >/dev/null || exit 0; missing=$$($(call absent,$1)); \
	[ -z "$$missing" ] || { echo "Missing packages: $$missing" >&2; \
	echo "'make $2' installs them." >&2; exit 1; }
endef

define apt_install
@command -v apt-get >/dev/null || { echo "There is no apt here. Install what Debian 12 calls:"; \
	echo $1 | fold -s; exit 1; } >&2
@missing=$$($(call absent,$1)); [ -n "$$missing" ] || exit 0; \
	[ "$$(id -u)" = 0 ] || sudo=sudo; echo "Installing $$missing"; $$sudo apt-get update -qq && \
	$$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $$missing
endef

.NOTPARALLEL:
.PHONY: all help setup setup-checks setup-peers demo test unit test-native sanitize check format reference bench \
	accuracy clean module portable test-latest fuzz install uninstall dist deb wheel python-engine site test-python test-cli

all: ## build build/dictum
	$(call require,$(BUILD_PACKAGES),setup)
	@$(COMPILE)

help: ## list these tasks
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 14

setup: ## install the Debian packages for building and testing
	$(call apt_install,$(BUILD_PACKAGES) $(OPTIONAL_PACKAGES) $(TEST_PACKAGES))

setup-checks: setup ## also the formatters and linters; needs npm and micromamba
	$(call apt_install,$(CHECK_PACKAGES))
	@[ -x $(TOOLS)/node_modules/.bin/stylua ] || \
		npm install --silent --prefix $(TOOLS) @johnnymorganz/stylua-bin@2.5.2
	@[ -x $(TOOLS)/luals/bin/lua-language-server ] || \
		micromamba create -y -q -p $(abspath $(TOOLS))/luals -c conda-forge lua-language-server=3.17.1
	@[ -x $(TOOLS)/mypy/bin/mypy ] || $(CONDA_CREATE) $(abspath $(TOOLS))/mypy mypy numpy python=3.12
	@[ -x $(TOOLS)/ruff/bin/ruff ] || $(CONDA_CREATE) $(abspath $(TOOLS))/ruff ruff=0.16.9

demo: all ## train on texture mosaics and segment unseen ones
	$(BUILD)/dictum demo -o $(BUILD)/demo.png

test: test-native test-cli test-python ## run all the tests

test-cli: all
	DICTUM=$(abspath $(BUILD))/dictum $(PYTHON) -m pytest -q --tb=short tests/cli

site: wheel
	@rm -rf $(BUILD)/site
	$(or $(WITH),$(PYTHON)) -m pip install --quiet --no-deps --no-index --target $(BUILD)/site \
		$(BUILD)/dictum-$(VERSION)-*.whl

# The tests see only the installed wheel. WITH is another Python that has pytest, pip and scikit-learn.
test-python: site ## test the Python package; WITH=path/to/python picks the interpreter
	DICTUM=$(abspath $(BUILD))/dictum PYTHONPATH=$(abspath $(BUILD))/site \
		$(or $(WITH),$(PYTHON)) -m pytest -q --tb=short tests/python

unit: all
	$(call require,$(TEST_PACKAGES),setup)
	@$(COMPILE) $(BUILD)/unit

test-native: unit
	$(BUILD)/unit
	$(BUILD)/dictum tests/tools/busted.lua $(SPEC_FLAGS) tests/spec

sanitize: ## run the C and Lua tests under AddressSanitizer and UBSan
	@$(MAKE) --no-print-directory test-native BUILD=build/sanitize $(SANITIZE) SPEC_FLAGS=--exclude-tags=long

fuzz: ## under the sanitizers, give odd arguments to each function, and for SECONDS=120 damaged files to the parsers; from SEED=1
	@$(MAKE) --no-print-directory unit BUILD=build/sanitize $(SANITIZE)
	MUTATIONS=200 SEED=$(or $(SEED),1) build/sanitize/unit
	build/sanitize/dictum tests/fuzz/run.lua $(or $(SECONDS),120) $(or $(SEED),1)

portable: ## build with clang, and without MPI or any x86 extension, and test the kernels
	@$(COMPILE) BUILD=build/portable CC=clang CXX=clang++ SETS=portable MPI= CFLAGS=-O1 KERNEL_CFLAGS=-O2
	build/portable/dictum tests/tools/busted.lua $(addprefix tests/spec/,omp_spec.lua lasso_spec.lua vision_spec.lua)

LATEST = $(abspath build/latest)
CONDA_CREATE = micromamba create -y -q --override-channels -c conda-forge -p

# ffmpeg is kept apart, since its many libraries would stand in for the system's. That GCC has a C
# library of its own, and the system's other libraries need the system's. The Debian package
# is left out, since it cannot depend on these libraries.
test-latest: ## run the tests with conda-forge's current GCC, libraries and Python; needs micromamba
	rm -rf $(LATEST)
	$(CONDA_CREATE) $(LATEST)/env gcc gxx 'openblas=*=openmp*' libmatio libtiff libpng libjpeg-turbo
	$(CONDA_CREATE) $(LATEST)/video ffmpeg
	$(CONDA_CREATE) $(LATEST)/python python pip pytest scikit-learn pandas
	@$(MAKE) --no-print-directory test-python WITH=$(LATEST)/python/bin/python
	@mkdir $(LATEST)/bin && ln -s ../video/bin/ffmpeg ../video/bin/ffprobe $(LATEST)/bin
	@for env in env video; do micromamba list -p $(LATEST)/$$env; done | \
		awk '$$1 ~ /^(gcc|openblas|libmatio|libtiff|libpng|libjpeg-turbo|ffmpeg)$$/ && !seen[$$1]++ {print $$1, $$2}'
	@arch=$$(cc -print-multiarch); \
	system="--sysroot=/ -idirafter /usr/include/$$arch -B/usr/lib/$$arch -Wl,-rpath-link,/usr/lib/$$arch"; \
	PATH="$(LATEST)/bin:$$PATH" OMP_NUM_THREADS=3 OMP_WAIT_POLICY=passive \
	PYTEST_ADDOPTS=--ignore=tests/cli/test_packages.py \
	PKG_CONFIG_PATH=$(LATEST)/env/lib/pkgconfig $(MAKE) --no-print-directory test-native test-cli BUILD=build/latest \
		CC="$(LATEST)/env/bin/gcc $$system" CXX="$(LATEST)/env/bin/g++ $$system" ARCH=$$arch \
		BLAS_LIB=$(LATEST)/env/lib BLAS_INCLUDE=$(LATEST)/env/include WERROR=-Werror

check: python-engine ## check formatting, lint, types, and that the reference is current
	@clang-format --dry-run --Werror $(C_FILES)
	$(TOOLS)/node_modules/.bin/stylua --check lua examples tests
	black $(PYTHON_STYLE) --check src/python tests
	$(TOOLS)/ruff/bin/ruff check --no-cache --select E,F,W --line-length 120 src/python tests
	$(TOOLS)/mypy/bin/mypy --config-file src/python/pyproject.toml --cache-dir build/mypy src/python/dictum src/python/setup.py
	$(TOOLS)/mypy/bin/mypy --strict --cache-dir build/mypy $(BUILD)/python/lua.pyi
	shellcheck .ci/run
	$(PYTHON) tests/tools/layers.py
	luacheck --quiet --no-color lua examples tests
	$(BUILD)/dictum tests/tools/reference.lua | diff doc/reference.md -
	@mkdir -p build/types
	$(BUILD)/dictum tests/tools/annotations.lua > build/types/native.lua
	$(TOOLS)/luals/bin/lua-language-server --check . --checklevel Warning --logpath build/luals
	@flags=$$($(COMPILE) language); printf '%s\n' $(filter %.c,$(C_FILES)) | \
		xargs -P $(JOBS) -I FILE clang-tidy --quiet FILE -- $$flags -fno-caret-diagnostics
	clang-tidy --quiet $(filter %.cpp,$(C_FILES)) -- -Isrc \
		$$(pkg-config --cflags maxflow | sed 's/-I/-isystem /')

format: ## format every source file
	@clang-format -i $(C_FILES)
	$(TOOLS)/node_modules/.bin/stylua lua examples tests
	black $(PYTHON_STYLE) src/python tests

reference: all ## write doc/reference.md from the declarations
	$(BUILD)/dictum tests/tools/reference.lua > $(BUILD)/reference.md
	mv $(BUILD)/reference.md doc/reference.md

PEERS := build/peers

setup-peers: ## install PyTorch, SPORCO and oneDNN, the peers of the convolution benchmarks; needs micromamba
	$(call apt_install,libdnnl-dev)
	$(CONDA_CREATE) $(abspath $(PEERS)) python=3.12 pytorch-cpu pyfftw scipy imageio filetype future matplotlib-base pip
	$(PEERS)/bin/pip install --quiet --no-deps sporco

# The two variables would hold OpenBLAS, the yardstick, to a slower kernel.
bench: site ## time dictum against its peers; ONLY=word picks some
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE OMP_NUM_THREADS=1 $(PYTHON) tests/bench/run.py $(ONLY)

accuracy: all ## train and score on the public sets in DATA; ONLY=word picks some
	$(PYTHON) tests/accuracy/run.py $(ONLY)

module: ## build build/dictum.so, the library for a stock Lua 5.4
	$(call require,$(BUILD_PACKAGES),setup)
	@$(COMPILE) $(BUILD)/dictum.so

python-engine: all
	@$(COMPILE) $(BUILD)/python/engine.so $(BUILD)/python/lua.pyi

wheel: ## write the Python package to build/, as a wheel
	$(call require,$(WHEEL_PACKAGES),setup)
	BUILD=$(BUILD) $(PYTHON) -m pip wheel --quiet --no-deps --no-build-isolation --no-index -w $(BUILD) src/python

ROOT = $(DESTDIR)$(PREFIX)

install: all ## install under PREFIX=/usr/local, within DESTDIR if it is given
	install -D -s $(BUILD)/dictum "$(ROOT)/bin/dictum"
	install -D -m 644 doc/dictum.1 "$(ROOT)/share/man/man1/dictum.1"
	install -D -m 644 -t "$(ROOT)/share/doc/dictum" README.md LICENSE
	install -D -m 644 -t "$(ROOT)/share/doc/dictum/doc" doc/*.md doc/*.jpg
	install -D -m 644 -t "$(ROOT)/share/doc/dictum/examples" examples/*.lua

uninstall: ## remove that again
	rm -f "$(ROOT)/bin/dictum" "$(ROOT)/share/man/man1/dictum.1"
	rm -rf "$(ROOT)/share/doc/dictum"

dist: ## write the committed sources to build/dictum-VERSION.tar.gz
	@mkdir -p $(BUILD)
	git archive --prefix dictum-$(VERSION)/ -o $(BUILD)/dictum-$(VERSION).tar.gz HEAD

PACKAGE = $(BUILD)/package

# The libraries' packages come from dpkg-shlibdeps, which needs a debian/control to be there.
deb: ## write a Debian package to build/, with DEBFULLNAME and DEBEMAIL as its maintainer
	@rm -rf $(PACKAGE) && mkdir -p -m 755 $(PACKAGE)/debian $(PACKAGE)/root/DEBIAN
	@$(MAKE) --no-print-directory install DESTDIR=$(PACKAGE)/root PREFIX=/usr
	@cd $(PACKAGE) && touch debian/control && needs=$$(dpkg-shlibdeps -xlibopenblas0 -O root/usr/bin/dictum) && \
		printf '%s\n' 'Package: dictum' 'Version: $(VERSION)' 'Section: science' 'Priority: optional' \
		"Architecture: $$(dpkg --print-architecture)" \
		"Maintainer: $${DEBFULLNAME:-local build} <$${DEBEMAIL:-root@localhost}>" \
		"Depends: libopenblas0-openmp, $${needs#*=}" 'Recommends: gnuplot-nox' \
		'Suggests: ffmpeg, openmpi-bin' \
		'Description: sparse coding and discriminative dictionary learning' > root/DEBIAN/control
	dpkg-deb --root-owner-group -Zgzip --build $(PACKAGE)/root $(BUILD)

clean: ## remove everything that was built
	rm -rf build
