# This test runs the curl binding in a Lua state of its own, and stands between our code and the allocator.

HTTP_MEMORY_TEST := $(BUILD)/spec/http_memory_test
CURL_BINDING := $(call objects,core/bindings/lua/curl)

$(HTTP_MEMORY_TEST): $(CURL_BINDING)
$(HTTP_MEMORY_TEST): private override LDFLAGS += $(CURL_BINDING) -Wl,--wrap=calloc,--wrap=realloc,--wrap=strdup,--wrap=free
$(HTTP_MEMORY_TEST): private HTTP_LIBS += $(shell pkg-config --libs luajit)
