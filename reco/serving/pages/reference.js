let schemas;

const resolved = (schema) => (schema.$ref ? schemas[schema.$ref.split("/").pop()] : schema);

const prose = (text = "") =>
  element("span", {}, ...text.split("`").map((part, n) => (n % 2 ? element("code", {}, part) : part)));

function kindOf(schema) {
  if (schema.anyOf) return [...new Set(schema.anyOf.map(kindOf))].filter((kind) => kind !== "null").join(" or ");
  if (schema.enum) return schema.enum.join(" or ");
  if (schema.type === "array") return `list${schema.maxItems ? ` of up to ${schema.maxItems}` : ""}`;
  return schema.maximum < 1e4 ? `${schema.minimum} to ${schema.maximum}` : resolved(schema).type;
}

function fields(schema, prefix = "") {
  const { properties = {}, required = [] } = resolved(schema);
  return Object.entries(properties).flatMap(([name, field]) => {
    const kind = kindOf(field) + (required.includes(name) ? ", required" : "");
    const cells = [element("code", {}, prefix + name), kind, prose(field.description)];
    const inner = field.items?.$ref ? fields(field.items, `${name}[].`) : [];
    return [element("tr", {}, ...cells.map((cell) => element("td", {}, cell))), ...inner];
  });
}

function example(schema) {
  const { type, items, properties, required = [] } = resolved(schema);
  if (type === "array") return [example(items)];
  return properties ? Object.fromEntries(required.map((name) => [name, example(properties[name])])) : "";
}

function route(path, method, operation) {
  const body = operation.requestBody?.content["application/json"].schema;
  const parameters = operation.parameters ?? [];
  const query = {
    properties: Object.fromEntries(parameters.map((one) => [one.name, one.schema])),
    required: parameters.filter((one) => one.required).map((one) => one.name),
  };
  const input = element("textarea", { rows: 4, ariaLabel: "Request", hidden: !body && !parameters.length });
  input.value = JSON.stringify(example(body ?? query), null, 1);
  const output = element("pre", {});
  async function onclick() {
    try {
      const target = body ? path : `${path}?${new URLSearchParams(JSON.parse(input.value))}`;
      const response = await send(target.slice(1), body && input.value);
      const isJson = response.headers.get("content-type").includes("json");
      const text = isJson ? JSON.stringify(await response.json(), null, 1) : await response.text();
      output.textContent = `${response.status}\n${text}`;
    } catch (error) {
      output.textContent = error.message;
    }
  }
  const summary = element("summary", {},
    element("span", { className: "tag" }, method.toUpperCase()), element("b", {}, path), prose(operation.description));
  return element("details", { className: "card" },
    summary, element("table", {}, ...fields(body ?? query)), input, element("button", { onclick }, "Send"), output);
}

begin(async () => {
  const { paths, components } = await ask("openapi.json");
  schemas = components.schemas;
  warn();
  byId("routes").replaceChildren(...Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => route(path, method, operation))));
});
