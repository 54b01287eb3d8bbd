// SPDX-License-Identifier: MIT
/* The records of a connection, and the part stream that their DATA and SLICE bodies make. */
#include "model.h"
#include "target.h"
#include "transport/rdma/wire.h"

#define RECORD_MAX	320

static void fuzz(void)
{
	const size_t header = sizeof(struct kxs_wire_record);
	u8 *stream = malloc(choices_left() + RECORD_MAX);
	size_t stream_len = 0;
	bool open = true;

	while (open && choices_left()) {
		size_t len = choose(RECORD_MAX);
		u8 *record = choose_bytes(len);

		open = check_record(record, len);
		if (open && (record[0] == KXS_RECORD_DATA || record[0] == KXS_RECORD_SLICE)) {
			if (record[0] == KXS_RECORD_SLICE)
				len -= sizeof(struct kxs_wire_slice);
			memcpy(stream + stream_len, record + header, len - header);
			stream_len += len - header;
		} else if (open && record[0] == KXS_RECORD_FIN) {
			check_reject(record + header, len - header);
			open = false;
		}
		free(record);
	}
	check_stream(stream, stream_len);
	free(stream);
}
