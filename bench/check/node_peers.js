// Times Ajv and compiled Zod on each workload named on standard input, and answers with one line of JSON for each.
const Ajv = require("ajv/dist/2020");
const fs = require("node:fs");
const readline = require("node:readline");
const { z } = require("zod");

function zodType(schema, definitions) {
  if (schema.$ref) return z.lazy(() => definitions[schema.$ref.split("/").pop()]);
  if (schema.oneOf) return z.discriminatedUnion("tool", schema.oneOf.map((branch) => zodType(branch, definitions)));
  if (schema.enum) return schema.type === "string" ? z.enum(schema.enum) : z.literal(schema.enum);
  if (schema.const) return z.literal(schema.const);
  if (schema.type === "object") {
    const fields = Object.entries(schema.properties).map(([name, field]) => [name, zodType(field, definitions)]);
    return (schema.additionalProperties ? z.object : z.strictObject)(Object.fromEntries(fields));
  }
  let type = schema.items ? z.array(zodType(schema.items, definitions)) : z[schema.type.replace("integer", "int")]();
  const least = schema.minLength ?? schema.minItems ?? schema.minimum;
  const most = schema.maxLength ?? schema.maxItems ?? schema.maximum;
  if (least !== undefined) type = type.min(least);
  if (most !== undefined) type = type.max(most);
  return schema.pattern ? type.regex(new RegExp(schema.pattern)) : type;
}

const ajv = new Ajv({ discriminator: true, strict: false, validateSchema: false });
const builders = {
  Ajv(schema) {
    const tagged = schema.oneOf ? { type: "object", discriminator: { propertyName: "tool" } } : {};
    const validate = ajv.compile({ ...schema, ...tagged });
    return (text) => validate(JSON.parse(text));
  },
  Zod(schema) {
    const definitions = {};
    for (const [name, part] of Object.entries(schema.$defs ?? {})) definitions[name] = zodType(part, definitions);
    const type = z.compile(zodType(schema, definitions));
    return (text) => type.safeParse(JSON.parse(text)).success;
  },
};

function nanoseconds(call, inputs, seconds) {
  let count = 0;
  const start = process.hrtime.bigint();
  let elapsed = 0;
  for (; elapsed < seconds * 1e9; elapsed = Number(process.hrtime.bigint() - start)) {
    for (const input of inputs) call(input);
    count += inputs.length;
  }
  return elapsed / count;
}

const jobs = {};
readline.createInterface({ input: process.stdin }).on("line", (line) => {
  const [path, seconds] = line.split(" ");
  if (!jobs[path]) {
    const { schema, texts, valid } = JSON.parse(fs.readFileSync(path));
    jobs[path] = Object.entries(builders).map(([name, build]) => {
      if (!texts) return [name, build, [schema]];
      const check = build(schema);
      if (texts.some((text) => check(text) !== valid)) throw new Error(`${name} disagrees on ${path}`);
      return [name, check, texts];
    });
  }
  console.log(JSON.stringify(Object.fromEntries(jobs[path].map(([name, ...job]) => [name, nanoseconds(...job, seconds)]))));
});
