/* SPDX-License-Identifier: MIT */
/*
 * The pump's doorbell, of kmod/transport/pump.c. Unlike machine.pml's, these CPUs may let stores
 * to different words reach memory in any order, as arm64 does. No output may be left unseen.
 */
#define PROGRAM	0	/* the kick's release */
#define KERNEL	1	/* the pump's barrier after completing */
#define NEITHER	2

bool has_output, kicked, scheduled;
bool output_buffered, kick_buffered, completion_buffered;
bool moved;

active proctype store_buffers() {
end:	do
	:: d_step { output_buffered -> has_output = true; output_buffered = false }
	:: d_step { kick_buffered -> kicked = true; kick_buffered = false }
	:: d_step { completion_buffered -> scheduled = false; completion_buffered = false }
	od
}

/* kxs_pump_kick(). An earlier kick may have left the pump scheduled. */
active proctype sender() {
	if
	:: scheduled = true
	:: skip
	fi;
	output_buffered = true;
	if
	:: WITHOUT != PROGRAM -> !output_buffered
	:: else
	fi;
	kick_buffered = true;
	!output_buffered && !kick_buffered;	/* smp_mb() */
	scheduled = true
}

active proctype pump() {
	bool again;

end:	do
	:: scheduled && !completion_buffered ->
		kicked = false;			/* xchg() */
		moved = moved || has_output;
		completion_buffered = true;	/* irq_poll_complete() */
		if
		:: WITHOUT != KERNEL -> !completion_buffered
		:: else
		fi;
		again = kicked;
		if
		:: again -> !completion_buffered; scheduled = true
		:: else
		fi
	od
}

active proctype when_all_is_quiet() {
	timeout -> assert(moved)
}
