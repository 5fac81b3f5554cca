#include "schema/uri.h"
#include "base/text.h"

static const char *find_any(const char *at, const char *end, const char *set) {
  while (at < end && !msv_is_one_of(*at, set))
    at++;
  return at;
}

static const char *find(const char *at, const char *end, char wanted) {
  const char *found = memchr(at, wanted, (size_t)(end - at));
  return found ? found : end;
}

msv_uri msv_uri_split(const char *text, size_t size) {
  msv_uri uri = {};
  const char *end = find(text, text + size, '#');
  if (end < text + size)
    uri.fragment = (msv_span){end + 1, text + size};
  const char *path_end = find(text, end, '?');
  if (path_end < end)
    uri.query = (msv_span){path_end + 1, end};
  const char *colon = find_any(text, path_end, ":/");
  if (colon < path_end && *colon == ':') {
    uri.scheme = (msv_span){text, colon};
    text = colon + 1;
  }
  if (path_end - text >= 2 && text[0] == '/' && text[1] == '/') {
    uri.authority = (msv_span){text + 2, find(text + 2, path_end, '/')};
    text = uri.authority.end;
  }
  uri.path = (msv_span){text, path_end};
  return uri;
}

static void put_part(msv_buffer *out, const char *before, msv_span part, const char *after) {
  if (!part.start)
    return;
  msv_append_text(out, before);
  msv_append_bytes(out, part.start, msv_span_get_size(part));
  msv_append_text(out, after);
}

static void put_without_dots(msv_buffer *out, const char *at, const char *end) {
  if (at < end && *at == '/')
    msv_append_char(out, *at++);
  for (size_t floor = out->size; at < end;) {
    const char *slash = find(at, end, '/'), *next = slash < end ? slash + 1 : end;
    if (slash - at == 2 && at[0] == '.' && at[1] == '.') {
      out->size -= out->size > floor;
      while (out->size > floor && out->data[out->size - 1] != '/')
        out->size--;
    } else if (slash - at != 1 || *at != '.') {
      msv_append_bytes(out, at, (size_t)(next - at));
    }
    at = next;
  }
}

const char *msv_uri_resolve(msv_workspace *ws, const char *base_uri, const msv_uri *reference) {
  bool own_root = reference->scheme.start || reference->authority.start;
  bool own_path = own_root || msv_span_get_size(reference->path) > 0;
  if (!own_path && !reference->query.start)
    return base_uri;
  msv_uri base = msv_uri_split(base_uri, strlen(base_uri));
  msv_buffer path = {.ws = ws}, out = {.ws = ws};
  if (!own_root && (!own_path || *reference->path.start != '/')) {
    while (own_path && base.path.end > base.path.start && base.path.end[-1] != '/')
      base.path.end--;
    put_part(&path, base.authority.start && msv_span_get_size(base.path) == 0 ? "/" : "", base.path, "");
  }
  put_part(&path, "", reference->path, "");

  put_part(&out, "", reference->scheme.start ? reference->scheme : base.scheme, ":");
  put_part(&out, "//", own_root ? reference->authority : base.authority, "");
  put_without_dots(&out, path.data, path.data + path.size);
  put_part(&out, "?", reference->query, "");
  msv_charge_work(ws, 4 * out.size);
  return msv_buffer_get_text(&out);
}

void msv_append_percent_decoded(msv_buffer *out, msv_span text) {
  for (const char *position = text.start; position < text.end; position++) {
    bool escaped = *position == '%' && text.end - position > 2 && msv_get_hex_value(position[1]) >= 0 &&
                   msv_get_hex_value(position[2]) >= 0;
    msv_append_char(out,
                    escaped ? (char)(msv_get_hex_value(position[1]) * 16 + msv_get_hex_value(position[2])) : *position);
    position += escaped ? 2 : 0;
  }
}
