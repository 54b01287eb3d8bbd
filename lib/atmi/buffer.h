/* SPDX-License-Identifier: MIT */
/* Typed buffers. Each is named by its data, as programs name it. */
#ifndef ATMI_BUFFER_H
#define ATMI_BUFFER_H

#include "message.h"

/* Of at least @size bytes, which are not cleared. NULL if there is no memory. */
char *buffer_new(enum buffer_type type, size_t size);
/* False if @data is neither a buffer nor NULL. */
bool buffer_free(char *data);

/* Fails with TPEINVAL unless @data is a buffer or NULL. */
int buffer_check(char *data);
/* Fills in the type and length with which a program's @data and @len are sent, or fails. */
int buffer_describe(char *data, long len, struct header *header);
/* Gives a program @len bytes of @reply in *@data. It consumes @reply, even if it fails. */
int buffer_deliver(char *reply, size_t len, char **data, bool keep_type);

/* A service may move or free its request. These two find and free whatever became of it. */
void buffer_track_request(char *data);
void buffer_free_request(void);

#endif
