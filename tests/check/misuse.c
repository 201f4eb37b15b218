// Every entry point of the C interface, with good and bad arguments.
#include <assert.h>
#include <string.h>

#include "replaceguard.h"

#define TEXT(literal) literal, strlen(literal)
#define PLAN "{\"replaceguard_plan\":1,\"resources\":[{\"address\":\"a\",\"type\":\"x\",\"action\":\"create\"}]}"

static void expect_text(char **text, const char *part) {
  assert(*text != NULL && strstr(*text, part) != NULL);
  replaceguard_string_free(*text);
  *text = NULL;
}

int main(void) {
  char *out = NULL;
  char *error = NULL;
  ReplaceguardGuard *guard = NULL;

  assert(replaceguard_safe_order(TEXT(PLAN), NULL, 0, &out, &error) == REPLACEGUARD_STATUS_OK);
  expect_text(&out, "\"create\"");
  assert(replaceguard_diff_provider(TEXT("gcp"), TEXT("project: a"), TEXT("project: b"), NULL, 0, &out, &error) == 0);
  expect_text(&out, "\"different\"");

  assert(replaceguard_check(TEXT("{}"), NULL, 0, &out, &error) == REPLACEGUARD_STATUS_BAD_INPUT && out == NULL);
  expect_text(&error, "not a plan");
  assert(replaceguard_check(NULL, 5, NULL, 0, &out, NULL) == REPLACEGUARD_STATUS_MISUSE);
  assert(replaceguard_check(TEXT(PLAN), NULL, 0, NULL, NULL) == REPLACEGUARD_STATUS_MISUSE);
  assert(replaceguard_check(TEXT(PLAN), TEXT("\xff"), &out, NULL) == REPLACEGUARD_STATUS_MISUSE);
  assert(replaceguard_guard_new(TEXT("{}"), &guard, &error) == REPLACEGUARD_STATUS_MISUSE && guard == NULL);
  expect_text(&error, "monitor");
  assert(replaceguard_guard_send(NULL, TEXT("{}"), NULL) == REPLACEGUARD_STATUS_MISUSE);

  replaceguard_guard_free(NULL);
  replaceguard_string_free(NULL);
  return strlen(replaceguard_version()) == 0;
}
