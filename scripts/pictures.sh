#!/usr/bin/env bash
# Photographs the built ./quantscope in a real terminal, for the README and docs/.
# Needs xvfb, xterm, tmux, ImageMagick and the font DejaVu Sans Mono.
set -euo pipefail
cd "$(dirname "$0")/.."
[ -n "${PICTURES_DISPLAY:-}" ] || PICTURES_DISPLAY=1 exec xvfb-run -a -s '-screen 0 2400x1400x24' scripts/pictures.sh

scratch=$(mktemp -d)
export LANG=C.UTF-8 COLORTERM=truecolor XDG_STATE_HOME=$scratch
terminal() { tmux -S "$scratch/socket" -f /dev/null "$@"; }
trap 'terminal kill-server 2>/dev/null; rm -rf "$scratch"' EXIT

# picture NAME COLUMNSxROWS ARGUMENTS KEY... types each key, or each :command, in turn.
picture() {
	local name=$1 size=$2 arguments=$3
	shift 3
	terminal new -d -s "$name" -x "${size%x*}" -y "${size#*x}" "./quantscope $arguments" \; set -g status off
	xterm -fa 'DejaVu Sans Mono' -fs 13 -geometry "$size+0+0" -bg '#101216' -fg '#d8dee9' -b 8 -tn xterm-256color \
		-e tmux -S "$scratch/socket" -u -T RGB attach -t "$name" 2>/dev/null &
	sleep 2
	for key; do
		if [[ $key == :* ]]; then terminal send-keys -t "$name" "$key" Enter; else terminal send-keys -t "$name" "$key"; fi
		sleep 1
	done
	sleep 2
	import -window root -trim +repage -strip -dither None -colors 255 "PNG8:docs/pictures/$name.png"
	terminal new -d -s "idle-$name" \; kill-session -t "$name"
	wait
}

mkdir -p docs/pictures
picture language 132x36 "--backend cpu --view language --bits 4 --axis 0" Left w
picture lab 150x38 "--backend cpu --symmetric --scale 0.27 --bits 4 --zoom 1.3" Down
picture lesson 100x28 "learn clipping --backend cpu" Space 2 Space Space Space
picture train 132x40 "--backend cpu --bits 2 --gradient lsq --view train" ':train 1000'
