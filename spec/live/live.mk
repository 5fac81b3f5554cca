# A real model on loopback, and the specs that need one. GGUF=FILE serves a model that you already have.

MOONSIEVE_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/moonsieve
LOCAL_MODEL ?= HuggingFaceTB/SmolLM2-360M-Instruct
LOCAL_PORT ?= 8080
GGUF ?= $(MOONSIEVE_CACHE)/$(notdir $(LOCAL_MODEL))-q8_0.gguf
LIVE = PATH="$$PATH:$(MOONSIEVE_CACHE)/llama.cpp/bin:$(MOONSIEVE_CACHE)/ollama/bin" \
  MOONSIEVE_CACHE="$(MOONSIEVE_CACHE)" GGUF="$(abspath $(GGUF))" \
  LOCAL_MODEL=$(LOCAL_MODEL) LOCAL_PORT=$(LOCAL_PORT) LLAMACPP_BASE_URL=http://127.0.0.1:$(LOCAL_PORT)/v1

.PHONY: local-model stop-local-model test-live

local-model:
	@$(LIVE) spec/live/model.sh start

stop-local-model:
	@$(LIVE) spec/live/model.sh stop

test-live: all local-model
	@$(LIVE) spec/live/model.sh ollama
	@$(LIVE) busted --lua=$(LUAJIT) --run=live $(SPECS)
