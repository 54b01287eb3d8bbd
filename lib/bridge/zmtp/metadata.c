// SPDX-License-Identifier: MIT
/* Properties: a name's length in one byte, the name, a value's length in four, and the value. */

#include <strings.h>

#include "internal.h"

#define PROPERTY_TYPE		"Socket-Type"
#define PROPERTY_IDENTITY	"Identity"
#define PROPERTY_TOKEN		"X-Kxs-Token"

struct property {
	char name[UINT8_MAX + 1];
	struct span value;
};

/* Only kxs knows the last four. */
static const char *const type_names[KXS_TYPE_COUNT] = {
	"PAIR", "PUB", "SUB", "REQ", "REP", "DEALER", "ROUTER", "PULL", "PUSH", "XPUB", "XSUB",
	"SURVEYOR", "RESPONDENT", "XSURVEYOR", "XRESPONDENT",
};

const char *zmtp_type_name(unsigned int type)
{
	return type < KXS_TYPE_COUNT ? type_names[type] : "";
}

static uint8_t *put_property(uint8_t *out, const char *name, const void *value, size_t len)
{
	uint32_t value_len = htobe32(len);

	*out = strlen(name);
	out = mempcpy(out + 1, name, *out);
	return mempcpy(mempcpy(out, &value_len, sizeof(value_len)), value, len);
}

size_t zmtp_write_metadata(const struct zmtp *zmtp, uint8_t out[METADATA_MAX])
{
	const char *type = type_names[zmtp->type];
	uint8_t *end = put_property(out, PROPERTY_TYPE, type, strlen(type));

	if (zmtp->type == KXS_REQ || zmtp->type == KXS_XREQ || zmtp->type == KXS_XREP)
		end = put_property(end, PROPERTY_IDENTITY, zmtp->identity.bytes,
				   zmtp->identity.len);
	if (zmtp->peer_is_kxs && zmtp->token.len)
		end = put_property(end, PROPERTY_TOKEN, zmtp->token.bytes, zmtp->token.len);
	return end - out;
}

static bool take_property(struct span *from, struct property *property)
{
	struct short_string name;
	uint32_t len;

	if (!take_short_string(from, &name) || from->len < sizeof(len))
		return false;
	memcpy(&len, from->data, sizeof(len));
	span_skip(from, sizeof(len));
	property->value = (struct span){ from->data, be32toh(len) };
	if (property->value.len > from->len || !name.len || memchr(name.bytes, 0, name.len))
		return false;
	span_skip(from, property->value.len);
	*(char *)mempcpy(property->name, name.bytes, name.len) = '\0';
	return true;
}

/* A program gets the value as a C string, so it ends at its first NUL. */
void zmtp_add_property(struct buffer *list, const char *name, const void *value, size_t len)
{
	buffer_add(list, name, strlen(name) + 1);
	buffer_add(list, value, len ? strnlen(value, len) : 0);
	buffer_add_byte(list, '\0');
}

bool zmtp_add_properties(struct buffer *list, const uint8_t *data, size_t len)
{
	struct span rest = { (uint8_t *)data, len };
	struct property property;

	while (rest.len) {
		if (!take_property(&rest, &property))
			return false;
		zmtp_add_property(list, property.name, property.value.data, property.value.len);
	}
	return true;
}

static uint8_t type_named(struct span name)
{
	for (uint8_t type = 0; type < KXS_TYPE_COUNT; type++)
		if (strlen(type_names[type]) == name.len &&
		    !memcmp(type_names[type], name.data, name.len))
			return type;
	return KXS_TYPE_UNKNOWN;
}

static bool copy_value(uint8_t *len, uint8_t *bytes, size_t room, struct span value)
{
	if (value.len > room)
		return false;
	*len = value.len;
	memcpy(bytes, value.data, value.len);
	return true;
}

static bool note_property(struct zmtp *zmtp, const struct property *property, bool *has_type)
{
	struct identity *identity = &zmtp->decoder.peer;
	struct token *token = &zmtp->peer_token;
	const char *name = property->name;

	if (!strcasecmp(name, PROPERTY_TOKEN))
		return copy_value(&token->len, token->bytes, sizeof(token->bytes), property->value);
	/* Programs trust these, so a peer must not be able to set them. */
	if (strcmp(name, PROPERTY_USER) && strcmp(name, PROPERTY_ADDRESS) &&
	    strcmp(name, PROPERTY_KEY))
		zmtp_add_property(&zmtp->properties, name, property->value.data,
				  property->value.len);
	if (!strcasecmp(name, PROPERTY_IDENTITY))
		return copy_value(&identity->len, identity->bytes, sizeof(identity->bytes),
				  property->value);
	if (!strcasecmp(name, PROPERTY_TYPE)) {
		zmtp->peer_type = type_named(property->value);
		*has_type = true;
	}
	return true;
}

bool zmtp_read_metadata(struct zmtp *zmtp, struct span metadata)
{
	bool good = true, has_type = false;
	struct property property;

	while (good && metadata.len)
		good = take_property(&metadata, &property) &&
		       note_property(zmtp, &property, &has_type);
	if (!good || !has_type)
		zmtp_fail_protocol(zmtp, ZMTP_INVALID_METADATA);
	return good && has_type;
}
