// Prints schemas as Zod emits them, for each draft that it can write.
const { z } = require("zod");

const Node = z.object({
  name: z.string().min(1).max(20).regex(/^[\w\- ]+$/),
  get children() {
    return z.array(Node).max(3).optional();
  },
});
const Event = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("click"), at: z.tuple([z.int(), z.int()]) }),
  z.strictObject({ kind: z.literal("key"), code: z.enum(["a", "b"]).nullable(), held: z.boolean().default(false) }),
]);
const Order = z.object({
  id: z.uuid(),
  email: z.email().optional(),
  placed: z.iso.datetime(),
  price: z.number().positive().multipleOf(0.25),
  labels: z.record(z.string(), z.union([z.string(), z.literal(1), z.null()])),
  both: z.intersection(z.looseObject({ a: z.int() }), z.looseObject({ b: z.string() })),
  events: z.array(Event).min(1),
  tree: Node,
});
const targets = ["draft-2020-12", "draft-7", "draft-4"];
const schemas = targets.map((target) => [`Zod, ${target}`, z.toJSONSchema(Order, { target })]);
console.log(JSON.stringify(Object.fromEntries(schemas)));
