// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include <xs/kxs.h>

#include "output.h"

static double rate(const struct result *result)
{
	return result->streamed / result->stream_seconds;
}

static double gigabits(const struct result *result)
{
	return rate(result) * result->size * 8 / 1e9;
}

void print_heading(const struct options *options)
{
	printf("%9s", "Bytes");
	if (options->latency)
		printf(" %9s %9s %9s %9s %9s", "p50(us)", "p90(us)", "p99(us)", "p99.9(us)",
		       "max(us)");
	if (options->stream)
		printf(" %10s %8s", "Msg/s", "Gb/s");
	putchar('\n');
}

void print_row(const struct options *options, const struct result *result)
{
	const struct latency *latency = &result->latency;

	printf("%9zu", result->size);
	if (options->latency)
		printf(" %9.1f %9.1f %9.1f %9.1f %9.1f", latency->p50, latency->p90, latency->p99,
		       latency->p999, latency->max);
	if (options->stream)
		printf(" %10.*f %8.3f", rate(result) < 100 ? 2 : 0, rate(result), gigabits(result));
	putchar('\n');
}

/* A path need not be UTF-8, so it is made ASCII first. */
static void print_endpoint(const char *endpoint)
{
	char text[KXS_TEXT_MAX];

	kxs_escape(endpoint, strlen(endpoint), text, sizeof(text));
	for (const char *at = text; *at; at++)
		printf("%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
}

static void print_result(const struct options *options, const struct result *result)
{
	const struct latency *latency = &result->latency;

	printf("  {\"size\": %zu", result->size);
	if (options->latency) {
		printf(",\n   \"round_trip_us\": {\"count\": %zu, \"min\": %.3f, \"mean\": %.3f",
		       latency->count, latency->min, latency->mean);
		printf(", \"p50\": %.3f, \"p90\": %.3f, \"p99\": %.3f", latency->p50, latency->p90,
		       latency->p99);
		printf(", \"p999\": %.3f, \"max\": %.3f}", latency->p999, latency->max);
	}
	if (options->stream) {
		printf(",\n   \"stream\": {\"count\": %" PRIu64 ", \"seconds\": %.9f",
		       result->streamed, result->stream_seconds);
		printf(", \"messages_per_s\": %.3f, \"gbit_per_s\": %.9f}", rate(result),
		       gigabits(result));
	}
	putchar('}');
}

void print_json(const struct options *options, const struct result *results)
{
	printf("{\"endpoint\": \"");
	print_endpoint(options->connect);
	printf("\", \"busy_poll_us\": %d, \"zero_copy\": %s, \"results\": [\n",
	       options->busy_poll_us, options->zero_copy ? "true" : "false");
	for (size_t i = 0; i < options->size_count; i++) {
		print_result(options, &results[i]);
		puts(i + 1 < options->size_count ? "," : "");
	}
	puts("]}");
}
