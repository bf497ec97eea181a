"""For each agent framework, a model that makes the given tool calls in turn, and then says "done"."""

import json


def smolagents_model(calls):
    from smolagents.models import ChatMessage, ChatMessageToolCall, ChatMessageToolCallFunction, Model

    turns = iter([*calls, ("final_answer", {"answer": "done"})])

    class Scripted(Model):
        def generate(self, *_, **__):
            name, arguments = next(turns)
            function = ChatMessageToolCallFunction(name=name, arguments=arguments)
            call = ChatMessageToolCall(id=name, type="function", function=function)
            return ChatMessage(role="assistant", content="", tool_calls=[call])

    return Scripted()


def langchain_model(calls):
    from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
    from langchain_core.messages import AIMessage

    class Scripted(GenericFakeChatModel):
        def bind_tools(self, *_, **__):
            return self

    turns = [AIMessage("", tool_calls=[{"id": name, "name": name, "args": arguments}]) for name, arguments in calls]
    return Scripted(messages=iter([*turns, AIMessage("done")]))


def pydantic_ai_model(calls):
    from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    turns = iter([*(ToolCallPart(name, arguments) for name, arguments in calls), TextPart("done")])
    return FunctionModel(lambda _messages, _info: ModelResponse([next(turns)]))


def openai_agents_sdk_model(calls):
    from agents import Model, ModelResponse, Usage
    from openai.types.responses import ResponseFunctionToolCall, ResponseOutputMessage, ResponseOutputText

    text = ResponseOutputText(type="output_text", text="done", annotations=[])
    last = ResponseOutputMessage(id="last", type="message", role="assistant", status="completed", content=[text])
    made = [
        ResponseFunctionToolCall(type="function_call", call_id=name, name=name, arguments=json.dumps(arguments))
        for name, arguments in calls
    ]
    turns = iter([*made, last])

    class Scripted(Model):
        async def get_response(self, *_, **__):
            return ModelResponse(output=[next(turns)], usage=Usage(), response_id=None)

        def stream_response(self, *_, **__):
            raise NotImplementedError

    return Scripted()
