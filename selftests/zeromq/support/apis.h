/* SPDX-License-Identifier: MIT */
/* kxs's libzmq and the real one, side by side in one process. Each helper checks its result. */
#ifndef KXS_TEST_APIS_H
#define KXS_TEST_APIS_H

#include <xs/kxs.h>
#include <zmq.h>

#include "check.h"

struct api {
	void *library;
	void *context;
};

/* Each is loaded, and gets its context, on first use. */
struct api *ours(void);
struct api *real(void);

void *find_function(const struct api *api, const char *name);
/* Calls a function of that library: CALL(ours(), zmq_has, "ipc"). */
#define CALL(api, name, ...) (((typeof(name) *)find_function(api, #name))(__VA_ARGS__))

struct zsocket {
	struct api *api;
	void *handle;
};

/* The same for one whose first argument is the socket. */
#define ON(socket, name, ...) CALL((socket).api, name, (socket).handle, ##__VA_ARGS__)

/* It does not linger, redials quickly, and blocks for PATIENCE at most. */
struct zsocket z_open(struct api *api, int type);
void z_close(struct zsocket socket);
void z_set_int(struct zsocket socket, int option, int value);
void z_set_text(struct zsocket socket, int option, const char *value);
int z_get_int(struct zsocket socket, int option);
void z_bind(struct zsocket socket, const char *endpoint);
void z_connect(struct zsocket socket, const char *endpoint);
/* Binds @listener to a fresh endpoint, connects @dialler, and returns that endpoint. */
const char *z_join(struct zsocket listener, struct zsocket dialler);

/* A message as text: "a||b" has the parts "a", "" and "b". */
void z_put(struct zsocket socket, const char *message);
const char *z_take(struct zsocket socket);
void z_expect(struct zsocket socket, const char *message);
void z_expect_nothing(struct zsocket socket);

/* A PAIR that gets these events of @socket. */
struct zsocket z_monitor(struct zsocket socket, int events);
/* The very next event must be @event. Returns its value, and in @endpoint its text. */
int z_expect_event(struct zsocket monitor, int event, const char **endpoint);

void z_be_curve_server(struct zsocket socket);
void z_be_curve_client(struct zsocket socket);
/* Answers one ZAP request with @status and the user "alice". Returns the request. */
const char *z_answer_zap(struct zsocket handler, const char *status);
struct zsocket z_zap_handler(struct api *api);

#endif
