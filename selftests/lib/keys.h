/* SPDX-License-Identifier: MIT */
/* Key pairs in Z85, and sockets that have them. */
#ifndef KXS_TEST_KEYS_H
#define KXS_TEST_KEYS_H

#include "sockets.h"

/* RFC 26's test keys. */
#define SERVER_PUBLIC	"rq:rM>}U?@Lns47E1%kR.o@n%FcmmsL/@{H8]yf7"
#define SERVER_SECRET	"JTKVSB%%)wK0E.X)V>+}o?pNmC{O&4W4b!Ni{Lh6"
#define CLIENT_PUBLIC	"Yne@$w-vo<fVvi]a<NY6T1ed:M$fCG*[IaLV{hID"
#define CLIENT_SECRET	"D:)Q[IlAW!ahhC2ac:9*A}h:p?([4%wOTJ%JR%cs"
#define OTHER_PUBLIC	"-a2I7}$0Ui&DOtT3(#WR>hrqflNg9nh!QnYomE^2"
#define OTHER_SECRET	"y?iS}krfgZ5*oT2GJ1).t$YOlxv.:W@8U#)x9$>d"

static inline void *as_server(void *socket)
{
	set_text(socket, KXS_SECRET_KEY, SERVER_SECRET);
	return socket;
}

static inline void *as_client_with(void *socket, const char *secret, const char *server_key)
{
	set_text(socket, KXS_SECRET_KEY, secret);
	set_text(socket, KXS_SERVER_KEY, server_key);
	return socket;
}

static inline void *as_client(void *socket)
{
	return as_client_with(socket, CLIENT_SECRET, SERVER_PUBLIC);
}

#endif
