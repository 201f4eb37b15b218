// Every entry point of the C interface, with good and bad arguments.
#include <assert.h>
#include <string.h>

#include "replaceguard.h"

#define TEXT(literal) literal, strlen(literal)
#define PLAN "{\"replaceguard_plan\":1,\"resources\":[{\"address\":\"a\",\"type\":\"x\",\"action\":\"create\"}]}"

static void expect_text(char **text, const char *part) {
  assert(*text != nullptr && strstr(*text, part) != nullptr);
  replaceguard_string_free(*text);
  *text = nullptr;
}

int main() {
  char *out = nullptr;
  char *error = nullptr;
  ReplaceguardGuard *guard = nullptr;

  assert(replaceguard_safe_order(TEXT(PLAN), nullptr, 0, &out, &error) == REPLACEGUARD_STATUS_OK);
  expect_text(&out, "\"create\"");
  assert(replaceguard_diff_provider(TEXT("gcp"), TEXT("project: a"), TEXT("project: b"), nullptr, 0, &out,
                                    &error) == REPLACEGUARD_STATUS_OK);
  expect_text(&out, "\"different\"");

  assert(replaceguard_check(TEXT("{}"), nullptr, 0, &out, &error) == REPLACEGUARD_STATUS_BAD_INPUT && out == nullptr);
  expect_text(&error, "not a plan");
  assert(replaceguard_check(nullptr, 5, nullptr, 0, &out, nullptr) == REPLACEGUARD_STATUS_MISUSE);
  assert(replaceguard_check(TEXT(PLAN), nullptr, 0, nullptr, nullptr) == REPLACEGUARD_STATUS_MISUSE);
  assert(replaceguard_check(TEXT(PLAN), TEXT("\xff"), &out, nullptr) == REPLACEGUARD_STATUS_MISUSE);
  assert(replaceguard_guard_new(TEXT("{}"), &guard, &error) == REPLACEGUARD_STATUS_MISUSE && guard == nullptr);
  expect_text(&error, "monitor");
  assert(replaceguard_guard_send(nullptr, TEXT("{}"), nullptr) == REPLACEGUARD_STATUS_MISUSE);

  replaceguard_guard_free(nullptr);
  replaceguard_string_free(nullptr);
  return strlen(replaceguard_version()) == 0;
}
