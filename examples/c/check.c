// Checks a plan through libreplaceguard, and exits as the command does.
//
//   cc -std=c23 -Iinclude examples/c/check.c target/release/libreplaceguard.a -lm -o check && ./check plan.json
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "replaceguard.h"

static char *read_file(const char *path, size_t *length) {
  FILE *file = fopen(path, "rb");
  if (file == nullptr) return nullptr;
  long size = fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
  char *contents = size < 0 ? nullptr : malloc((size_t)size + 1);
  rewind(file);
  if (contents != nullptr) *length = fread(contents, 1, (size_t)size, file);
  fclose(file);
  return contents;
}

int main(int argc, char **argv) {
  size_t length = 0;
  char *plan = argc == 2 ? read_file(argv[1], &length) : nullptr;
  if (plan == nullptr) {
    fprintf(stderr, "usage: check PLAN_FILE\n");
    return 2;
  }
  char *report = nullptr;
  char *error = nullptr;
  int code = 2;
  if (replaceguard_check(plan, length, nullptr, 0, &report, &error) == REPLACEGUARD_STATUS_OK) {
    puts(report);
    // Use a JSON parser in earnest. This works because the report's verdict is the worst of all.
    code = strstr(report, "\"verdict\":\"block\"") != nullptr;
  } else {
    fprintf(stderr, "%s\n", error);
  }
  replaceguard_string_free(report);
  replaceguard_string_free(error);
  free(plan);
  return code;
}
