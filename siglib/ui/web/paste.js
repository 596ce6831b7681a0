export default function ({ parentElement, data, setTriggerValue }) {
  const field = parentElement.querySelector("textarea");
  const hint = parentElement.querySelector(".hint");

  const asBase64 = (blob) =>
    new Promise((resolve) => {
      const reader = new FileReader();
      reader.onload = () => resolve(reader.result.split("base64,")[1] ?? "");
      reader.readAsDataURL(blob);
    });

  async function send(files) {
    if (files.length === 0) {
      hint.textContent = "The clipboard holds no picture. Copy one first.";
    } else if (files.reduce((bytes, file) => bytes + file.size, 0) > data.max_bytes) {
      hint.textContent = `That is too large: the limit is ${data.max_bytes / 1e6} MB.`;
    } else {
      hint.textContent = "";
      const encoded = files.map(async (file) => ({ name: file.name ?? "pasted", data: await asBase64(file) }));
      setTriggerValue("pasted", await Promise.all(encoded));
    }
  }

  field.onbeforeinput = (event) => event.preventDefault();
  field.onpaste = (event) => {
    event.preventDefault();
    const files = [...event.clipboardData.files];
    const text = event.clipboardData.getData("text");
    send(files.length || !text ? files : [new Blob([text])]);
  };
  parentElement.querySelector("button").onclick = async () => {
    try {
      const [item] = await navigator.clipboard.read();
      const type = item?.types.find((type) => type.startsWith("image/")) ?? item?.types.find((type) => type === "text/plain");
      await send(type ? [await item.getType(type)] : []);
    } catch {
      hint.textContent = "The browser did not hand over the clipboard. Paste into the box above instead.";
    }
  };
}
