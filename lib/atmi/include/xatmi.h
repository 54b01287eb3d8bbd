/* SPDX-License-Identifier: MIT */
/*
 * A server loop and XATMI services on kxs sockets, with Enduro/X's names, numbers and layouts.
 * There are no transactions, UBF buffers, conversations or queues. See kxs-atmi(7).
 *
 * Calls return 0, or -1 (NULL for pointers) with tperrno set, unless noted.
 */
#ifndef KXS_XATMI_H
#define KXS_XATMI_H

#include <stdint.h>
#include <sys/epoll.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Errors */

#define TPMINVAL	0
#define TPEABORT	1
#define TPEBADDESC	2
#define TPEBLOCK	3
#define TPEINVAL	4
#define TPELIMIT	5
#define TPENOENT	6
#define TPEOS		7
#define TPEPERM		8
#define TPEPROTO	9
#define TPESVCERR	10
#define TPESVCFAIL	11
#define TPESYSTEM	12
#define TPETIME		13
#define TPETRAN		14
#define TPGOTSIG	15
#define TPERMERR	16
#define TPEITYPE	17
#define TPEOTYPE	18
#define TPERELEASE	19
#define TPEHAZARD	20
#define TPEHEURISTIC	21
#define TPEEVENT	22
#define TPEMATCH	23
#define TPEDIAGNOSTIC	24
#define TPEMIB		25
#define TPERFU26	26
#define TPERFU27	27
#define TPERFU28	28
#define TPERFU29	29
#define TPINITFAIL	30
#define TPMAXVAL	30

int *_exget_tperrno_addr(void);
long *_exget_tpurcode_addr(void);

#define tperrno		(*_exget_tperrno_addr())
#define tpurcode	(*_exget_tpurcode_addr())

/* The text belongs to the calling thread, and lasts until its next tpstrerror(). */
char *tpstrerror(int err);

/* The life of a server */

#define ATMI_SRVLIB_NOLONGJUMP	1
#define NDRX_INTEGRA(x)		__##x##__

/* The program supplies these two, and the library has to see them. */
#pragma GCC visibility push(default)
int tpsvrinit(int argc, char **argv);
void tpsvrdone(void);
#pragma GCC visibility pop

int ndrx_main(int argc, char **argv);
int ndrx_main_integra(int argc, char **argv,
		      int (*in_tpsvrinit)(int argc, char **argv), void (*in_tpsvrdone)(void),
		      long flags);
void tpexit(void);

/* The server loop. A callback that returns non-zero ends the server. */

int tpext_addpollerfd(int fd, uint32_t events, void *ptr1,
		      int (*p_pollevent)(int fd, uint32_t events, void *ptr1));
int tpext_delpollerfd(int fd);
int tpext_addperiodcb(int secs, int (*p_periodcb)(void));
int tpext_delperiodcb(void);
int tpext_addb4pollcb(int (*p_b4pollcb)(void));
int tpext_delb4pollcb(void);

/* Typed buffers: "STRING", "CARRAY", "JSON" and "TPINIT". Each holds at least 512 bytes. */

#define X_OCTET		"X_OCTET"	/* another name of "CARRAY" */

char *tpalloc(char *type, char *subtype, long size);
char *tprealloc(char *ptr, long size);
void tpfree(char *ptr);
/* Returns the buffer's size. @type and @subtype have room for 8 and 16 bytes, or are NULL. */
long tptypes(char *ptr, char *type, char *subtype);

/* Services */

#define XATMI_SERVICE_NAME_LENGTH	30
#define MAXTIDENT			XATMI_SERVICE_NAME_LENGTH

#define TPFAIL		0x00000001
#define TPSUCCESS	0x00000002
#define TPEXIT		0x08000000

typedef struct {
	char clientdata[96];
} CLIENTID;

typedef struct {
	char name[XATMI_SERVICE_NAME_LENGTH + 1];
	char *data;
	long len;
	long flags;
	int cd;
	long appkey;
	CLIENTID cltid;
	char fname[XATMI_SERVICE_NAME_LENGTH + 1];
} TPSVCINFO;

int tpadvertise_full(char *svc_nm, void (*p_func)(TPSVCINFO *), char *fn_nm);
#define tpadvertise(name, function) tpadvertise_full((char *)(name), function, (char *)#function)
int tpunadvertise(char *svcname);
void tpreturn(int rval, long rcode, char *data, long len, long flags);

/*
 * Not in Enduro/X: the socket that takes this server's calls, so that a program can set the
 * options of admission on it. tpsvrinit() runs before it is bound.
 */
void *kxs_atmi_socket(void);

/* Calls */

#define TPNOFLAGS	0x0000
#define TPNOBLOCK	0x0001
#define TPSIGRSTRT	0x0002
#define TPNOREPLY	0x0004
#define TPNOTRAN	0x0008
#define TPNOTIME	0x0020
#define TPGETANY	0x0080
#define TPNOCHANGE	0x0100

/* Services may test for these, and never find them set. A call that passes one gets TPEINVAL. */
#define TPTRAN		0x0010
#define TPABSOLUTE	0x0040
#define TPCONV		0x0400
#define TPSENDONLY	0x0800
#define TPRECVONLY	0x1000

int tpcall(char *svc, char *idata, long ilen, char **odata, long *olen, long flags);
/* Returns a descriptor above 0, or 0 with TPNOREPLY. */
int tpacall(char *svc, char *data, long len, long flags);
int tpgetrply(int *cd, char **data, long *len, long flags);
int tpcancel(int cd);

/* A thread's connections. Its first call makes them, if tpinit() has not. */

struct tpinfo_t {
	char usrname[MAXTIDENT + 2];
	char cltname[MAXTIDENT + 2];
	char passwd[MAXTIDENT + 2];	/* the token, unless it is empty; the rest is ignored */
	char grpname[MAXTIDENT + 2];
	long flags;
	long datalen;
	long data;
};

typedef struct tpinfo_t TPINIT;

/* The size for tpalloc(), whatever length of data is given. */
#define TPINITNEED(...)	sizeof(TPINIT)

/* For TPINIT's flags. None has an effect. */
#define TPU_SIG		0x0001
#define TPU_DIP		0x0002
#define TPU_IGN		0x0004
#define TPU_MASK	0x0007
#define TPSA_FASTPATH	0x0008
#define TPSA_PROTECTED	0x0010
#define TPMULTICONTEXTS	0x0040

int tpinit(TPINIT *tpinfo);
int tpterm(void);

/* A thread's timeouts in seconds, which override NDRX_TOUT. 0 is not set. */

#define TPBLK_NEXT	0x0002
#define TPBLK_ALL	0x0004

int tpsblktime(int tout, long flags);
/* Returns that timeout; for flags of 0, the one that the next call will have. */
int tpgblktime(long flags);

#ifdef __cplusplus
}
#endif

#endif
