# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# The machine that a guest runs on. This is part of run, and reads its variables.

# tell ROLE console|monitor TEXT
tell() {
	echo -n "$3" 1<>"$work/$1.$2.in"
}

# connect ROLE console|monitor LOG: QEMU reads a "pipe" from NAME.in and writes it to NAME.out.
connect() {
	local name=$work/$1.$2 keep

	rm -f "$name".{in,out}
	mkfifo "$name.in"
	# Held open, so that what is told before QEMU starts waits for it.
	# shellcheck disable=SC2034
	exec {keep}<>"$name.in"
	: >"$3"
	ln -s "$3" "$name.out"
}

make_initramfs() {
	local root=$work/root file number=100 modules=("${boot_modules[@]}")

	two_guests && modules+=(virtio_net)
	mkdir -p "$root"/{bin,modules}
	ln -s "$(command -v busybox)" "$root/bin/busybox"
	ln -s "$top/selftests/vm/init" "$root/init"
	for file in $(module_files "$kernel_dir" "${modules[@]}"); do
		ln -s "$file" "$root/modules/$((number++))-${file##*/}"
	done
	[[ -z $retranslate ]] || ln -s "$retranslate" "$root/modules/$number-${retranslate##*/}"
	(cd "$root" && find . | cpio --quiet -o -L -H newc -R 0:0) >"$work/initramfs"
}

# describe_machine ROLE [KERNEL_ARGUMENT]: sets $machine to all that the guest can see of it.
describe_machine() {
	local role=$1 arguments="kxs_role=$1 ${2:-}"

	arguments+=' console=ttyS0 loglevel=5 panic=-1 oops=panic sysrq_always_enabled'
	arguments+=' dummy.numdummies=0 no_timer_check tsc=reliable'
	# These only save time.
	arguments+=' pci=noacpi pty.legacy_count=0 cryptomgr.notests'
	# QEMU reuses its translation of a library only at the same address.
	[[ $icount ]] || arguments+=' norandmaps'
	[[ $kernel == debug ]] && arguments+=' panic_on_warn=1'
	# init starts the other CPUs, once it has loaded that module.
	[[ $retranslate ]] && arguments+=' maxcpus=1'

	machine=(qemu-system-x86_64 -nodefaults -no-user-config -no-reboot -display none
		-m "$memory" -kernel "$kernel_dir/image" -append "$arguments ${KXS_KERNEL_ARGS:-}"
		-device "virtio-9p-pci,fsdev=host,mount_tag=host"
		-device "virtio-9p-pci,fsdev=out,mount_tag=out"
		-serial chardev:console -serial chardev:output -serial chardev:status)
	# With ERMS, a copy is emulated a byte at a time, and counts as an instruction for each.
	if [[ $icount ]]; then
		machine+=(-accel tcg -icount "shift=0,sleep=off" -cpu "max,-erms" -smp 1)
	else
		machine+=(-accel "$accel" -cpu "$guest_cpu" -smp "$cpus")
	fi
	if two_guests; then
		machine+=(-device "virtio-net-pci,netdev=link,romfile=,mac=52:54:00:00:00:0$role"
			-device "virtio-net-pci,netdev=rail,romfile=,mac=52:54:00:00:01:0$role")
	else
		machine+=(-nic none)
	fi
}

# plug_in NAME LOG SERVER: sets $qemu to $machine with the host's ends of its devices.
plug_in() {
	local name=$work/$1

	connect "$1" console "$2"
	connect "$1" monitor /dev/null
	qemu=("${machine[@]}" -monitor "pipe:$name.monitor"
		-fsdev "local,id=host,path=/,security_model=none,readonly=on,multidevs=remap"
		-fsdev "local,id=out,path=$out,security_model=none"
		-chardev "pipe,id=console,path=$name.console"
		-chardev "stdio,id=output,signal=off"
		-chardev "file,id=status,path=$name.status")
	if two_guests; then
		qemu+=(-netdev "stream,id=link,addr.type=unix,addr.path=$3"
			-netdev "stream,id=rail,addr.type=unix,addr.path=${3/,/-rail,}")
	fi
}

# Boots as far as init's pause, and saves the machine there as ./state.
save_machine() {
	local qemu

	say "Saving a freshly booted guest in $PWD, so that later ones start sooner"
	plug_in saved "$PWD/console.log" "$work/no-link,server=on"
	timeout --foreground 600 "${qemu[@]}" -initrd "$work/initramfs" </dev/null &
	until grep -aq 'init: paused' console.log; do
		kill -0 $! 2>/dev/null || break
		sleep 0.1
	done
	# The monitor reads the next command only when the migration has ended.
	tell saved monitor $'migrate_set_parameter max-bandwidth 100G\n'
	tell saved monitor $'migrate "exec:cat >state"\nquit\n'
	if ! wait $! || [[ ! -s state ]] || grep -aqE "$trouble" console.log; then
		tail -n 60 console.log >&2
		die "the guest did not boot"
	fi
}

saved_machine() {
	local key

	key=$({
		echo "${machine[*]} ${boot_modules[*]} $retranslate"
		stat -Lc %Y "$kernel_dir/image" "$(command -v "${machine[0]}")"
		cat "$top/selftests/vm/init"
	} | sha256sum)
	cached "guest-$kernel-${key:0:12}" save_machine
}

# prepare_qemu ROLE LOG: sets $qemu to the command that starts this guest.
prepare_qemu() {
	local role=$1 log=$2 link=$work/link,server=on machine saved

	[[ $role == b ]] && link=$work/link,server=off
	[[ -e $work/initramfs ]] || make_initramfs
	# A guest that lost power must not come back with the random numbers that it had before, and
	# neither a counted clock nor a real CPU's is sure to survive being saved.
	if ((${boots[$role]} > 1)) || [[ $icount || $accel != tcg ]]; then
		describe_machine "$role"
		plug_in "$role" "$log" "$link"
		qemu+=(-initrd "$work/initramfs")
		return
	fi
	describe_machine "$role" kxs_pause=1
	saved=$(saved_machine)
	plug_in "$role" "$log" "$link"
	qemu+=(-initrd "$work/initramfs" -incoming "exec:cat ${saved@Q}/state")
	# Ends init's pause. The first byte may be overwritten as the serial port's state is loaded.
	tell "$role" console $'\n\n\n'
}
