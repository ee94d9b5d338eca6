import { Chat } from 'ai-7-react'
import { describeChats } from './ai-sdk-chats.js'

describeChats(Chat as any)
