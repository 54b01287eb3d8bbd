// SPDX-License-Identifier: MIT
/*
 * Every buffer is in a hash table, so a pointer that is not one gets TPEINVAL without being read.
 * Any thread may use any buffer, one thread at a time: the lock guards only the table.
 */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <xatmi.h>

#include "buffer.h"
#include "error.h"

#define DEFAULT_SIZE	1024
/* Programs written for Enduro/X count on this much room in any buffer, a request included. */
#define MIN_SIZE	512
#define BUCKET_BITS	12

/* For tpinit() alone: no message has this type. */
#define TYPE_TPINIT	TYPE_COUNT

_Static_assert(sizeof(TPINIT) <= MIN_SIZE, "any buffer holds a TPINIT");

struct buffer {
	struct buffer *next;
	size_t size;
	enum buffer_type type;
	char data[] __attribute__((aligned));
};

static const char *const type_names[] = {
	[TYPE_CARRAY] = "CARRAY",
	[TYPE_STRING] = "STRING",
	[TYPE_JSON] = "JSON",
	[TYPE_TPINIT] = "TPINIT",
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct buffer *buckets[1 << BUCKET_BITS];
static char *request;

static void lock_table(void)
{
	pthread_mutex_lock(&lock);
}

static void unlock_table(void)
{
	pthread_mutex_unlock(&lock);
}

__attribute__((constructor)) static void survive_fork(void)
{
	pthread_atfork(lock_table, unlock_table, unlock_table);
}

/* The link that leads to the buffer of @data, or else the NULL that ends its chain. */
static struct buffer **place_of(const char *data)
{
	uint64_t hash = (uintptr_t)data * UINT64_C(0x9e3779b97f4a7c15);
	struct buffer **place = &buckets[hash >> (64 - BUCKET_BITS)];

	while (*place && (*place)->data != data)
		place = &(*place)->next;
	return place;
}

static char *enter(struct buffer *buffer, bool is_request)
{
	buffer->next = NULL;
	lock_table();
	*place_of(buffer->data) = buffer;
	if (is_request)
		request = buffer->data;
	unlock_table();
	return buffer->data;
}

static struct buffer *withdraw(const char *data, bool *was_request)
{
	struct buffer **place, *buffer;

	lock_table();
	place = place_of(data);
	buffer = *place;
	if (buffer)
		*place = buffer->next;
	*was_request = data == request;
	if (*was_request)
		request = NULL;
	unlock_table();
	return buffer;
}

static int fail_not_a_buffer(const char *data)
{
	return fail(TPEINVAL, "%p is not a buffer from tpalloc()", data);
}

static struct buffer *find(const char *data)
{
	struct buffer *buffer;

	lock_table();
	buffer = *place_of(data);
	unlock_table();
	if (!buffer)
		fail_not_a_buffer(data);
	return buffer;
}

static char *adopt(struct buffer *buffer, enum buffer_type type, size_t size)
{
	if (!buffer)
		return NULL;
	buffer->type = type;
	buffer->size = size;
	return enter(buffer, false);
}

char *buffer_new(enum buffer_type type, size_t size)
{
	size = MAX(size, MIN_SIZE);
	return adopt(malloc(sizeof(struct buffer) + size), type, size);
}

bool buffer_free(char *data)
{
	struct buffer *buffer;
	bool was_request;

	if (!data)
		return true;
	buffer = withdraw(data, &was_request);
	if (!buffer)
		return false;
	free(buffer);
	return true;
}

int buffer_check(char *data)
{
	return !data || find(data) ? 0 : -1;
}

int buffer_describe(char *data, long len, struct header *header)
{
	const struct buffer *buffer;

	header->type = TYPE_NONE;
	header->len = 0;
	if (!data)
		return 0;
	buffer = find(data);
	if (!buffer)
		return -1;
	if (buffer->type == TYPE_TPINIT)
		return fail(TPEINVAL, "a TPINIT buffer is for tpinit(), and cannot be sent");
	if (type_is_text(buffer->type)) {
		len = strnlen(data, buffer->size) + 1;
		if ((size_t)len > buffer->size)
			return fail(TPEINVAL, "the %s has no NUL within its %zu bytes",
				    type_names[buffer->type], buffer->size);
	} else if (len < 0 || (size_t)len > buffer->size) {
		return fail(TPEINVAL, "the length is %ld; the buffer has %zu bytes", len,
			    buffer->size);
	}
	if (len > BODY_MAX)
		return fail(TPEINVAL, "the length is %ld; the limit is %d", len, BODY_MAX);
	header->type = buffer->type;
	header->len = len;
	return 0;
}

int buffer_deliver(char *reply, size_t len, char **data, bool keep_type)
{
	struct buffer *from, *to = *data ? find(*data) : NULL;
	bool is_request;

	if (!to) {
		*data = reply;
		return 0;
	}
	from = withdraw(reply, &is_request);
	if (keep_type && from->type != to->type) {
		fail(TPEOTYPE, "the reply is a %s, not a %s", type_names[from->type],
		     type_names[to->type]);
		free(from);
		return -1;
	}
	if (len > to->size) {
		free(withdraw(*data, &is_request));
		*data = enter(from, is_request);
		return 0;
	}
	/* The program counts on its buffer's size, so a small reply does not take its place. */
	to->type = from->type;
	memcpy(to->data, from->data, len);
	free(from);
	return 0;
}

void buffer_track_request(char *data)
{
	lock_table();
	request = data;
	unlock_table();
}

void buffer_free_request(void)
{
	char *data;

	lock_table();
	data = request;
	unlock_table();
	buffer_free(data);
}

/* The size that a program means, or -1. */
static long size_meant(long size)
{
	if (size < 0)
		return fail(TPEINVAL, "the size is %ld", size);
	return size ? MAX(size, MIN_SIZE) : DEFAULT_SIZE;
}

static int type_named(const char *name)
{
	if (!name)
		return fail(TPEINVAL, "the type is NULL");
	if (!strcmp(name, X_OCTET))
		return TYPE_CARRAY;
	for (int type = TYPE_CARRAY; type <= TYPE_TPINIT; type++)
		if (!strcmp(name, type_names[type]))
			return type;
	return fail(TPENOENT, "the types are STRING, CARRAY, X_OCTET, JSON and TPINIT, not %.16s",
		    name);
}

char *tpalloc(char *type, char *subtype, long size)
{
	char *data;
	int number;

	clear_error();
	number = type_named(type);
	size = size_meant(size);
	if (number < 0 || size < 0)
		return NULL;
	data = adopt(calloc(1, sizeof(struct buffer) + size), number, size);
	if (!data)
		fail(TPEOS, "no memory for %ld bytes", size);
	return data;
}

char *tprealloc(char *ptr, long size)
{
	struct buffer *old, *moved;
	bool is_request;

	clear_error();
	size = size_meant(size);
	if (size < 0 || !find(ptr))
		return NULL;
	old = withdraw(ptr, &is_request);
	moved = realloc(old, sizeof(*old) + size);
	if (!moved) {
		enter(old, is_request);
		fail(TPEOS, "no memory for %ld bytes", size);
		return NULL;
	}
	moved->size = size;
	return enter(moved, is_request);
}

/* It leaves tperrno alone if it can: programs clean up before they report. */
void tpfree(char *ptr)
{
	if (buffer_free(ptr))
		return;
	clear_error();
	fail_not_a_buffer(ptr);
}

long tptypes(char *ptr, char *type, char *subtype)
{
	const struct buffer *buffer;

	clear_error();
	buffer = find(ptr);
	if (!buffer)
		return -1;
	if (type)
		strcpy(type, type_names[buffer->type]);
	if (subtype)
		subtype[0] = '\0';
	return buffer->size;
}
