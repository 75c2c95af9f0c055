EXAMPLE ?= emg-siamese
TOOLS := $(CURDIR)/.tools
PYTHON := $(TOOLS)/python/bin
export PATH := $(PYTHON):$(TOOLS)/lint/bin:$(PATH):$(TOOLS)/eda/bin

.PHONY: whorl demo test tools lint zoo fuzz bench dist clean

whorl:
	go build -o bin/whorl ./cmd/whorl

demo: whorl
	bin/whorl compile examples/$(EXAMPLE)/whorl.yaml -o build/$(EXAMPLE)
	bin/whorl sim build/$(EXAMPLE) --evaluate
	bin/whorl check build/$(EXAMPLE) --data examples/$(EXAMPLE)/test.npz

test:
	go test $(TESTFLAGS) ./...

# Verilator, Yosys and Icarus. Needs micromamba.
tools: $(TOOLS)/eda

$(TOOLS)/eda:
	micromamba create -q -y -p $@ -c conda-forge verilator=5.052 yosys=0.69 iverilog=13

$(TOOLS)/lint:
	micromamba create -q -y -p $@ -c conda-forge golangci-lint=2.12.2

# hls4ml is here only for the AMD headers that it carries.
$(TOOLS)/python: .ci/requirements.txt backend/ip/testdata/requirements.txt
	python3 -m venv --clear $@
	$(PYTHON)/pip install -q $(addprefix -r ,$^)
	$(PYTHON)/pip install -q --no-deps hls4ml==1.3.0

export AP_TYPES ?= $(wildcard $(TOOLS)/python/lib/*/site-packages/hls4ml/templates/vivado/ap_types)

lint: $(TOOLS)/lint $(TOOLS)/python
	go vet -tags zoo ./...
	golangci-lint run
	ruff check .
	for file in $$(git ls-files '*.py' | grep -v testdata/); do MYPYPATH=examples mypy $$file || exit 1; done

# The targets on a zoo of trained models. RUN picks tests by name.
zoo:
	ZOO=$(abspath $(ZOO)) go test -tags zoo -p 1 -timeout 0 -v -run '$(RUN)' ./acceptance ./compiler/onnx ./compiler/assemble

fuzz:
	go test -timeout 0 -v ./internal/fuzz -run Random -args -cases 10000
	go test -timeout 0 -v ./internal/fuzz -run Random -args -cases 300 -together 15 -with verilator,icarus,hls,go

# Ratios against the peers. Needs GNU time.
bench: $(TOOLS)/bench tools
	$(TOOLS)/bench/bin/python bench/run.py $(ZOO) $(BENCHFLAGS)

$(TOOLS)/bench: bench/requirements.txt
	python3 -m venv --clear $@
	$@/bin/pip install -q -r $<

dist:
	for target in linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64; do \
		name=whorl-$${target%/*}-$${target#*/}; \
		CGO_ENABLED=0 GOOS=$${target%/*} GOARCH=$${target#*/} go build -buildvcs=auto -trimpath -ldflags=-s -o dist/$$name/ ./cmd/whorl && \
		cp -r README.md CHANGELOG.md docs dist/$$name && tar -C dist -czf dist/$$name.tar.gz $$name && rm -r dist/$$name || exit 1; \
	done

clean:
	rm -rf bin build dist
