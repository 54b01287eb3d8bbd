# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034
# What the host-side scripts of the test rig share.

PATH=$PATH:/usr/sbin:/sbin
top=$(realpath "${BASH_SOURCE[0]%/*}/../..")
cache=$(realpath -m "${KXS_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/kxs}")

# Loaded at boot, unless the kernel has them built in or does without.
boot_modules=(virtio_pci 9pnet_virtio 9p overlay dummy crc32_generic rdma_rxe rdma_ucm
	libchacha20poly1305 libcurve25519)

# What a kernel says when something has gone wrong inside it.
trouble='WARNING:|BUG[: ]|Oops|Kernel panic|KASAN|UBSAN|general protection fault[,:]|Call Trace:'
trouble+='|INFO: (task|rcu|possible|trying)|detected stall|unregister_netdevice: waiting'

say() {
	echo "$*" >&2
}

die() {
	say "${0##*/}: $*"
	exit 1
}

# cached NAME COMMAND...: prints the path of a folder in the cache, which COMMAND fills on first
# use, as its working directory. Checkouts share the cache, hence the lock.
cached() {
	local folder=$cache/$1

	shift
	if [[ ! -e $folder/complete ]]; then
		mkdir -p "$cache"
		(
			set -e
			flock -n 9 || { say "Waiting for another process to fill $folder"; flock 9; }
			[[ -e $folder/complete ]] && exit
			rm -rf "$folder"
			mkdir "$folder"
			cd "$folder"
			"$@"
			touch complete
		) 9>"$folder.lock" >&2
		[[ -e $folder/complete ]] || exit
	fi
	echo "$folder"
}

apt_options=()

# private_apt get|cache ARGUMENT...: apt with package lists of its own, under ./apt. They are
# fresh, which matters as old point releases leave the archive, and they need no root.
private_apt() {
	mkdir -p apt/lists/partial
	"apt-$1" -qq -o Dir::State::Lists="$PWD/apt/lists" -o Dir::Cache="$PWD/apt" \
		-o APT::Sandbox::User="$(id -un)" "${apt_options[@]}" "${@:2}"
}

# unpack_packages NAME...: unpacks them into the working directory, installing nothing.
unpack_packages() {
	local deb

	private_apt get download "$@"
	for deb in *.deb; do
		dpkg -x "$deb" .
		rm "$deb"
	done
}

# module_files KERNEL_FOLDER NAME...: the files of these modules and of all they need, in order.
module_files() {
	{ modprobe -C /dev/null -d "$1" -S "$(<"$1/release")" -qa --show-depends "${@:2}" || true; } |
		awk '$1 == "insmod" && !seen[$2]++ { print $2 }'
}

# Of every guest that does not count instructions. QEMU 7.2's cmpxchg16b can damage the flags: see
# selftests/rig/flags.c.
# shellcheck disable=SC2034
guest_cpu=max,-erms,-la57,-cx16
