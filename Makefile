# Everything here needs only Go and make, unless its comment says more.
CTLBENCH := bin/ctlbench
MODULES := . examples agents/nn/internal/asmgen

# The studies of bench-full and bench-paper resume here. STUDY=NAME runs and publishes one.
WORK := out/published
ONLY := $(if $(STUDY),--study $(STUDY))

.PHONY: build goal-gif bench bench-full bench-paper publish redraw gate gate-runs gate-accept test test-bits test-slurm stress fuzz lint lint-python api api-accept released dist speed

build:
	go build -o $(CTLBENCH) ./cmd/ctlbench

bench: build
	$(CTLBENCH) bench --out out

bench-full bench-paper: bench-%: build
	$(CTLBENCH) bench --profile $* --out $(WORK) $(ONLY)
	$(MAKE) publish

# results/ keeps what a reader and the gate need, and not every episode. The binary is built again, since it carries results/suite.
publish: build
	set -e; for from in $(WORK)/$(or $(STUDY),*)/; do \
		to=results/$$(basename $$from); \
		rm -rf $$to; mkdir -p $$to/figures; \
		cp $$from/manifest.json $$from/runs.csv $$from/summary.* $$to; \
		cp $$from/figures/*.svg $$from/figures/*.png $$from/figures/*.csv $$to/figures; \
	done
	$(MAKE) build
	$(CTLBENCH) report results --link

# After a change to how figures look, draws again those in results/ that need no records.
redraw: build
	go test ./harness/report -run Published -redraw
	$(CTLBENCH) report results --link

# The README's picture of a change of goal.
goal-gif: build
	rm -rf out/goal-gif
	$(CTLBENCH) run --agent counterfactual --env Pendulum-v1 --seeds 0 --episodes 20 --save-models --no-report --out out/goal-gif >/dev/null
	go run ./docs/animation out/goal-gif docs/goals.gif

gate-runs: build
	rm -rf out/gate
	$(CTLBENCH) run results/gate/study.toml --out out/gate --no-report >/dev/null

gate: gate-runs
	$(CTLBENCH) gate out/gate --against results/gate/reference

gate-accept: gate-runs
	$(CTLBENCH) gate out/gate --against results/gate/reference --accept

test:
	go test ./...
	cd examples && go test ./...

stress:
	go test -tags stress -timeout 2h ./...
	GOAMD64=v3 go test $(PINNED)

# make test runs only the seeds of the fuzz targets.
FUZZTIME := 1m
fuzz:
	set -e; grep -rEo --include='*_test.go' '^func Fuzz[[:alnum:]]+' . | while IFS=': ' read -r file _ name; do \
		go test "$${file%/*}" -run '^$$' -fuzz "^$$name\$$" -fuzztime $(FUZZTIME); \
	done

# Needs root, and Debian's slurmctld, slurmd, slurm-client and munge.
test-slurm:
	go test -tags slurm -count 1 -run Slurm ./harness/internal/slurm

lint:
	set -e; lint=$$(go tool -modfile=tools/go.mod -n golangci-lint); \
	for module in $(MODULES); do (cd $$module; go vet -tags stress,slurm ./...; $$lint run ./...); done

# Needs ruff, mypy, JAX, Gymnasium and Stable-Baselines3 in PYTHON.
lint-python:
	$(PYTHON) -m ruff check
	$(PYTHON) -m mypy --strict python/ctlbench python/forkserver.py examples/python/dot.py examples/python/greedy.py examples/python/reinforce.py speed/python_library.py
	$(PYTHON) -m mypy --strict --follow-imports silent --allow-untyped-calls speed/peers/counterfactual_jax.py speed/peers/ppo_sb3.py speed/peers/sac_sb3.py

# The baseline is the public API as last accepted. apidiff exits 0 on a break, so any output fails.
APIDIFF = $$(go tool -modfile=tools/api/go.mod -n apidiff) -m
api:
	@changes=$$($(APIDIFF) tools/api/baseline.zip $$(go list -m) 2>&1) || changes="apidiff failed: $$changes"; \
	! printf %s "$$changes" | grep -v '^Ignoring internal package' || \
	{ echo 'The public API differs from its baseline. If that is meant, run make api-accept, and put any break in CHANGELOG.md.'; exit 1; }
	go test ./harness/internal/code -run Released -released check

api-accept:
	CGO_ENABLED=0 GOFLAGS=-trimpath $(APIDIFF) -w tools/api/baseline.zip $$(go list -m)

# Accepts the present code of the built-in tasks and agents as that of their versions, so that users' saved runs of them are kept.
released:
	go test ./harness/internal/code -run Released -released write

# Needs tar, zip and shasum.
DIST := dist
SYSTEMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
dist:
	tools/dist.sh '$(DIST)' $(SYSTEMS)

# Compares with PyTorch, JAX, Stable-Baselines3 and Gymnasium where PYTHON has them.
PYTHON ?= python3
speed:
	@go run ./speed -python $(PYTHON)

# The pinned hashes of whole runs must hold on every back end; make test has checked the CPU's best.
# Needs an amd64 CPU with AVX2, and qemu-user. Its Haswell shows that the AVX2 kernels need nothing newer.
PINNED := -vet=off -run Pinned ./exact ./gym/... ./agents/... ./baselines/...
test-bits:
	GODEBUG=cpu.avx2=off,cpu.fma=off go test -count 1 $(PINNED)
	GODEBUG=cpu.avx512f=off go test -count 1 $(PINNED)
	go test -exec 'qemu-x86_64 -cpu Haswell,check=off' -run Agree ./agents/nn
	GOARCH=arm64 go test -exec qemu-aarch64 $(PINNED)
