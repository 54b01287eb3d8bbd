/* SPDX-License-Identifier: GPL-2.0 */
/* Tracepoints. A peer's bytes appear only in hex. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM kxs

#if !defined(KXS_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define KXS_TRACE_H

#include <linux/tracepoint.h>

#include "core/endpoint.h"
#include "core/link.h"
#include "core/pipe.h"

TRACE_DEFINE_ENUM(KXS_LINK_DIALLING);
TRACE_DEFINE_ENUM(KXS_LINK_GREETING);
TRACE_DEFINE_ENUM(KXS_LINK_ASKING);
TRACE_DEFINE_ENUM(KXS_LINK_ADMITTED);
TRACE_DEFINE_ENUM(KXS_LINK_STANDBY);
TRACE_DEFINE_ENUM(KXS_LINK_UP);
TRACE_DEFINE_ENUM(KXS_LINK_LEAVING);
TRACE_DEFINE_ENUM(KXS_LINK_DEAD);

#define kxs_show_link_state(state) __print_symbolic(state, \
	{ KXS_LINK_DIALLING, "dialling" }, { KXS_LINK_GREETING, "greeting" }, \
	{ KXS_LINK_ASKING, "asking" }, { KXS_LINK_ADMITTED, "admitted" }, \
	{ KXS_LINK_STANDBY, "standby" }, { KXS_LINK_UP, "up" }, \
	{ KXS_LINK_LEAVING, "leaving" }, { KXS_LINK_DEAD, "dead" })

TRACE_EVENT(kxs_connection,
	    TP_PROTO(const struct kxs_link *link),
	    TP_ARGS(link),
	    TP_STRUCT__entry(__field(u32, socket)
			     __field(u32, endpoint)
			     __field(u32, peer)
			     __field(u32, state)
			     __field(u32, cause)),
	    TP_fast_assign(__entry->socket = link->sock->id;
			   __entry->endpoint = link->ep->id;
			   __entry->peer = link->peer.id;
			   __entry->state = link->state;
			   __entry->cause = link->reason.cause;),
	    TP_printk("socket=%u endpoint=%u peer=%u state=%s cause=%u", __entry->socket,
		      __entry->endpoint, __entry->peer, kxs_show_link_state(__entry->state),
		      __entry->cause)
);

TRACE_EVENT(kxs_refusal,
	    TP_PROTO(const struct kxs_endpoint *ep, const struct kxs_reason *reason),
	    TP_ARGS(ep, reason),
	    TP_STRUCT__entry(__field(u32, socket)
			     __field(u32, endpoint)
			     __field(bool, remote)
			     __field(u32, cause)
			     __field(u32, code)
			     __field(u32, retry_ms)
			     __dynamic_array(u8, data, reason->data_len)),
	    TP_fast_assign(__entry->socket = ep->sock->id;
			   __entry->endpoint = ep->id;
			   __entry->remote = reason->flags & KXS_REASON_REMOTE;
			   __entry->cause = reason->cause;
			   __entry->code = reason->code;
			   __entry->retry_ms = reason->retry_ms;
			   memcpy(__get_dynamic_array(data), reason->data, reason->data_len);),
	    TP_printk("socket=%u endpoint=%u by=%s cause=%u code=%u retry_ms=%d data=%s",
		      __entry->socket, __entry->endpoint, __entry->remote ? "peer" : "us",
		      __entry->cause, __entry->code, __entry->retry_ms,
		      __print_hex_str(__get_dynamic_array(data), __get_dynamic_array_len(data)))
);

TRACE_EVENT(kxs_credit_stall,
	    TP_PROTO(const struct kxs_link *link),
	    TP_ARGS(link),
	    TP_STRUCT__entry(__field(u32, socket)
			     __field(u32, peer)
			     __field(u32, queued)),
	    TP_fast_assign(__entry->socket = link->sock->id;
			   __entry->peer = link->peer.id;
			   __entry->queued = link->pipe->tx_messages;),
	    TP_printk("socket=%u peer=%u queued=%u", __entry->socket, __entry->peer,
		      __entry->queued)
);

TRACE_EVENT(kxs_drop,
	    TP_PROTO(const struct kxs_socket *sock, u32 peer, u32 count),
	    TP_ARGS(sock, peer, count),
	    TP_STRUCT__entry(__field(u32, socket)
			     __field(u32, peer)
			     __field(u32, count)),
	    TP_fast_assign(__entry->socket = sock->id;
			   __entry->peer = peer;
			   __entry->count = count;),
	    TP_printk("socket=%u peer=%u count=%u", __entry->socket, __entry->peer, __entry->count)
);

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH inspect
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
