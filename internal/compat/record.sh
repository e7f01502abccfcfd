#!/usr/bin/env bash
# Writes what a release gives into testdata/COMMIT. It needs git, Go and tmux.
#
# The folder must already hold the inputs: calls.txt, inputs/ and scenarios/. For a new
# release, copy the last one's, and add what the release brought.
set -euo pipefail -o noglob
release=${1:?usage: record.sh COMMIT}
cd "$(dirname "$0")"
records=$PWD/testdata/$release
work=$(mktemp -d)
terminal() { tmux -S "$work/tmux" "$@"; }
trap 'terminal kill-server 2>/dev/null || true; rm -rf "$work"' EXIT

git -C ../.. archive "$release" | tar -x -C "$work"
go -C "$work" build -o bin/quantscope .
go test . -run TestTheReleasedAPIIsKept -record-api "$work"
export PATH=$work/bin:$PATH XDG_STATE_HOME=$records CUDA_VISIBLE_DEVICES=
cd "$records"
rm -rf recordings results states quantscope
mkdir recordings results states
cp "$work/api.txt" .

# see waits for a text on the screen.
see() {
	for _ in {1..300}; do
		terminal capture-pane -p | grep -q "$1" && return
		sleep 0.1
	done
	echo "the screen never showed '$1'" >&2 && exit 1
}
start() { terminal new-session -d -x 120 -y 36 "quantscope $*" && see "q quit"; }
keys() { terminal send-keys "$@" && sleep 0.3; }
commands() { for line; do keys ":$line" Enter; done; }
quit() { keys q && while terminal has-session 2>/dev/null; do sleep 0.1; done; }

start --size 4096 --record recordings/tensor.yaml
keys Right Right p Left n n u C-r
commands "observer mse" undo "view observe" "race minmax,percentile" "outlier 50" shift "stream 3" unpin \
	"race none" "view inspect" "find worst" "assign 0.25" "axis 0" "view channels" pin "format nf4" "save recordings/moment.yaml"
quit

start toy-model --record recordings/model.yaml
commands symmetric "bits 4" "filter attn" "sort size" "use int3/g64" undo "use int4/channel" "open attn.qkv.weight" pin "bits 3" "view model"
quit

start --view train --record recordings/train.yaml
commands "bits 3" "train 10" pin "bits 2" "layer-1-bits 4" "train 5" undo "train 10"
quit

start learn bits
keys End PageUp && see Challenge
keys Right Right Right Right Right Right && see Solved
quit
start learn clipping
quit
quantscope learn --list >lessons.txt

for preset in activation weight per-channel-weight histogram; do
	quantscope observe drifting --size 4096 --batches 5 --preset $preset --save-state states/$preset.safetensors >/dev/null
done
quantscope quantize laplace --size 4096 --bits 4 --scale 0.3 --zero-point 5 --save-state states/typed.safetensors >/dev/null

# The words that a shell is offered after each of these. It is offered no files here.
{
	echo help
	for command in "" learn play quantize observe report bench; do echo "$command --"; done
	for flag in backend data format gradient judge observer optimizer preset reduction sort theme view; do echo "--$flag"; done
} | while read -r typed; do
	[[ $typed == *-- ]] && empty=() || empty=("")
	# shellcheck disable=SC2086
	echo "$typed:" $(cd "$work/bin" && quantscope __complete $typed "${empty[@]}" 2>/dev/null | cut -f1 | grep -v '^:\|^quantscope$')
done >words.txt

while read -r name arguments; do
	# shellcheck disable=SC2086
	quantscope $arguments >"results/$name" </dev/null
done <calls.txt
