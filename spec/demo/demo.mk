# The ticket policy from end to end. MODEL=provider/model goes live; TICKET=FILE then classifies your own ticket.

TICKET ?= spec/demo/ticket.txt
DEMO_RECORDING := spec/demo/ticket.jsonl
DEMO_RUN = $(BUILD)/bin/moonsieve run lua/policies/ticket.lua '$(TICKET)' --trace

.PHONY: demo record-demo

demo: build-deps
	@$(MAKE) --no-print-directory -s -j2 all
	@echo 'The ticket:' && sed 's/^/    /' '$(TICKET)' && echo
ifeq ($(MODEL),)
	@echo 'This is a replay of an exchange recorded from SmolLM2-360M-Instruct. No model is called.'
	@echo 'It was picked from several runs, with the schema mode off, as one that a re-ask put right.'
	@echo 'To go live: make demo MODEL=openai/gpt-6-luna, or make local-model demo MODEL=llamacpp/local'
	@echo
endif
	@value=$$($(DEMO_RUN) --model '$(or $(MODEL),replay/$(DEMO_RECORDING))') && printf '\nThe value:\n%s\n' "$$value"

# A recording answers one prompt only, so it is made again when the policy's changes. The server's schema mode is off,
# so that the model can err, and the first run that a re-ask brings to the right category and priority is kept.
record-demo: all local-model
	@for try in $$(seq 30); do rm -f $(BUILD)/demo.jsonl; \
	  $(LIVE) $(DEMO_RUN) --model llamacpp/$(notdir $(LOCAL_MODEL)) --mode prompt --record $(BUILD)/demo.jsonl; \
	  grep -q '"reasked","value":{"category":"billing","priority":"low"' $(BUILD)/demo.jsonl && \
	    exec cp $(BUILD)/demo.jsonl $(DEMO_RECORDING); \
	done; exit 1
